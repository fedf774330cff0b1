"""Messages, by what the default rules must make of them. Made up, and model-labelled."""


def lines(text):
    return [message.strip() for line in text.strip().splitlines() for message in line.split(" / ")]


ALL = lines("""
STOP / stop / Stop. Thanks / please stop 🙏 / UNSUBSCRIBE / opt-out / OPTOUT / Opt out pls
Stop sending me messages / Don't message me again / remove me from this list / Don’t text me
ＳＴＯＰ / 𝐒𝐓𝐎𝐏 / *STOP* / "stop" / S.T.O.P / S T O P / STOP!!! / stop stop stop
stooooop / 🛑STOP🛑
stop plz / pls stop thx / Kindly stop / unsubscribe me / Unsubscribe me please / stop me / STOP ALL
stop por favor / stop svp / bitte stop / stop ji / stop, merci / Stop. Unsubscribe. / stop it now
No, stop / ok stop / QUIT / End / I want to unsubscribe / Can you please stop messaging me?
Do not contact me / dont send me any more messages / take me off your mailing list / no more texts
I don't want these messages anymore / Delete my number / leave me alone / Stop spamming me
I never signed up for this, stop sending me messages / Hi, please remove me. Thank you
Who is this? Don't contact me again. / stop‍ / Sorry, please stop these messages
बंद करो / कृपया बंद करें / बन्द करो जी / मुझे मैसेज मत भेजो / मैसेज भेजना बंद करो / स्टॉप / बंद
band karo / Band kar do bhai / msg mat bhejo / mujhe message mat karo
mera number hatao / band kro plz
stop1️⃣ / Stop please and thank you / BAJA POR FA / STOP merci bien / band karo na
PARAR / Baja / baja por favor / BAJA porfa / Alto / basta ya / Quiero darme de baja / ¡Para!
No me envíen más mensajes / ya no quiero recibir mensajes, gracias / dejen de escribirme
SAIR / sair pfv / Pare / quero sair da lista / não quero mais receber mensagens / me tira da lista
para de me mandar mensagem / Descadastrar, obrigada / nao me mande mais nada
berhenti / tolong berhenti / Berhenti berlangganan / jangan kirim pesan lagi / stop ya kak / UNREG
توقف / تَوَقَّف / توقـــف / توقف من فضلك / إلغاء الاشتراك / الغاء الاشتراك / ايقاف / لا ترسل لي رسائل
ARRÊT / arret / Arrêtez s'il vous plaît / stop stp / Désabonnez-moi / je veux me désinscrire
Ne m'envoyez plus de messages / Merci de me désinscrire / ne me contactez plus
Stopp / STOPP bitte / Abmelden / Bitte keine Nachrichten mehr / Ich möchte mich abmelden, danke
pls remove my no. / I don't want to get these / Take my number off / I'd like to be removed
Remove from your mailing list / I withdraw my consent / Do not send me WhatsApp messages
Don't send me any more of these / I no longer wish to be contacted / unsubsribe / msg na kre
aage se message nahi aana chahiye / no quiero recibir más / bájame de la lista / borrame
eliminar mi número / no enviar más / dejen de mandar / me remova / cancelar recebimento
parem de mandar / ga usah kirim lagi / ما ابي رسايل / je ne veux plus rien recevoir
supprimez-moi / Nummer löschen / ich will nichts mehr bekommen
""")
ALL += lines("""
நிறுத்துங்கள் / আর মেসেজ পাঠাবেন না / मेसेज पाठवू नका / మెసేజ్‌లు ఆపండి / میسج بند کریں / DUR
lütfen artık mesaj atmayın / non scrivetemi più, grazie / Стоп / отпишите меня пожалуйста
""")

MARKETING = lines("""
Stop promotions / stop offers / STOP PROMOS pls / Stop sending me offers / no more ads
unsubscribe from marketing / Stop marketing messages / I don't want your promotions
Unsubscribe me from promotional messages / Stop promotions, but keep my order updates
ऑफ़र बंद करो / offers mat bhejo / Detener promociones / no quiero más publicidad
Parar promoções / não quero receber ofertas / Hentikan promosi / stop promo / إيقاف العروض
Arrêter les promotions / stop pub / Keine Werbung mehr / Werbung stoppen / Angebote abbestellen
Please stop sending me offers on WhatsApp / não quero receber mais essas promoções
""")

OPT_IN = lines("""
START / unstop / Start please / subscribe me / opt in / Resume promotions / शुरू करो / shuru karo
ALTA / começar / mulai / ابدأ / démarrer / Starten
""")

HELP = lines(
    "HELP / help me / Help please / मदद / madad / ayuda / ajuda / bantuan / مساعدة / aide / Hilfe"
)

REVIEW = lines("""
Is your shop near the bus stop? / cancel / Cancel please / cancelar / batal / annuler / إلغاء
I will stop by tomorrow / how do I unsubscribe from the blue one / Not interested / wrong number
I don't. Stop / why won't you stop / these messages never stop / I can't unsubscribe / stp
no stop sending me this rubbish / Stop sending me the wrong size / this is spam / too many messages
Don't stop the offers but stop calling at night / Não, pare com essa palhaçada / no me interesa
dukaan band karo aur ghar jao / où est l'arrêt de bus, un arrêt proche / bus berhenti di mana
Don't message me before ten / Are there no more offers this week? / kein Interesse
Baja. Yo nunca pedí esto / no spam / no quiero más
Why do you keep messaging me / Will you not stop / Can you not message me / I want out
I don't want any more emails or texts / mujhe nahi chahiye / déjenme en paz / me deixa em paz
foutez-moi la paix / Bitte löschen Sie meine Daten / ich möchte das nicht mehr
""")
REVIEW += lines("""
🛑 / ✋🏽 / No more offers? / Don't text me, call me / Delete my number, use this one / unsbuscribe
delte my nubmer / tooo many mesages
""")

NOTHING = lines("""
Don't stop these! / nonstop deals, love it / Please cancel my order 4412 / YES / no / No thanks
non-stop fun / never stop / Please do not stop the offers / I don't want to unsubscribe / 👍 / ...
can't stop buying these / My watch stopped / unstoppable / thanks / please / me / hello / ok
When does the sale start? / When does the offer end? / can you help with my order / I quit smoking
Es para mi hermana / ¿Tienen algo para niños? / La calidad es baja / Estoy en la planta baja
El precio es muy alto / Vivo en Palo Alto / No quiero darme de baja / quiero cancelar mi pedido
É para presente / não pare / Não quero sair / o preço está alto / para quando é a entrega?
Do you sell a watch band? / dukaan band hai kya / band mat karo / stop mat karna / दुकान बंद है क्या
बंद मत करो / jangan berhenti / لا تتوقف / لا أريد إلغاء الاشتراك / N'arrêtez pas / ne pas arrêter
Bitte nicht abmelden / Das ist halt so / am Ende der Woche / Don't start / tolong / la talla alta
Happy shopping / it is important to me / closing time? / any guarantee? / quite nice / नये ऑफर
remove from cart / Don't lose my number / I want out of stock items too / I will not stop
""")
