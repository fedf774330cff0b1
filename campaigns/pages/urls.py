from django.urls import path

from campaigns.pages import editor

app_name = "campaigns"
urlpatterns = [
    path("compose/", editor.new, name="new"),
    path("compose/values/", editor.values, name="values"),
    path("compose/count/", editor.count, name="count"),
    path("compose/preview/", editor.preview, name="preview"),
    path("compose/trigger/", editor.trigger, name="trigger"),
    path("compose/pictures/<int:pk>/", editor.picture, name="picture"),
    path("compose/<slug:slug>/edit/", editor.edit, name="edit"),
]
