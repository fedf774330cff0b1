"""The pages for marketers and support staff."""
