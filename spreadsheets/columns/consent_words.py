"""The words that headers about permission are made of. They are looked for anywhere in a header."""

from spreadsheets.columns.vocabulary import WHATSAPP, phrases

OPT_IN = phrases("opt in, opted in, subscribed")
CONSENT = OPT_IN | phrases("""
    consent, consents, consented, opted, accepts marketing, accept marketing, marketing permission,
    allow broadcast, allow broadcasts, allow campaign, allow campaigns, सहमति, sahmati, sehmati,
    consentimiento, acepta marketing, acepta publicidad, suscrito, consentimento, aceita marketing,
    inscrito, persetujuan, setuju, berlangganan, menerima pemasaran, terima pemasaran, موافقة,
    مشترك, يقبل التسويق, consentement, accepte le marketing, accepte marketing, abonné,
    einwilligung, zustimmung, einverständnis, werbeeinwilligung, akzeptiert marketing, abonniert,
    consenso, iscritto, onay, onayı, rıza, согласие, подписан, সম্মতি, संमती, ஒப்புதல், சம்மதம்,
    సమ్మతి, رضامندی
""")
# Consent, when it is the whole header.
BARE_CONSENT = phrases("""
    marketing, whatsapp marketing, permission, permiso, permissão, izin, werbung, can contact,
    can message, ok to contact, ok to message, ok to whatsapp, contactable, allow marketing,
    marketing allowed
""")
# Compounds, which have no word of their own for the date.
CONSENT_DATE = phrases("einwilligungsdatum, zustimmungsdatum, consentat, consentdate, optindate")
PERMISSION = phrases("""
    accept, accepts, accepted, allow, allows, allowed, agree, agrees, agreed, permission,
    permissions, permit, permitted, authorised, authorized, approved, ok, okay, can, may, want,
    wants, wish, wishes, like to, happy to, willing, receive, receives, subscribe, sign up,
    signed up, sign me up, keep me, अनुमति, इजाज़त, मंज़ूरी, स्वीकार, चाहते, चाहिए, anumati,
    acepta, acepto, autoriza, autorizo, autorización, permiso, permite, desea, quiere, recibir,
    podemos, aceita, aceito, autorização, permissão, deseja, quer, receber, pode, izin, izinkan,
    boleh, bersedia, mau, terima, menerima, يقبل, يوافق, أوافق, إذن, سماح, يسمح, استلام, استقبال,
    accepte, autorise, autorisation, accord, souhaite, recevoir, akzeptiert, erlaubt, erlaubnis,
    einverstanden, erwünscht, darf, erhalten, accetta, accetto, autorizza, autorizzazione,
    permesso, ricevere, izni, kabul, istiyor, разрешение, согласен, получать, অনুমতি, परवानगी,
    அனுமதி, అనుమతి, اجازت
""")
# "Can receive WhatsApp" and "WhatsApp OK" may only say that the number works.
ABILITY = phrases("can, may, ok, okay, approved, receive, receives")
MARKETING = phrases("""
    marketing, offer, offers, promo, promos, promotion, promotions, promotional, deals, broadcast,
    broadcasts, campaign, campaigns, ऑफ़र, ऑफर्स, मार्केटिंग, प्रचार, ofertas, promociones,
    publicidad, difusión, promoções, publicidade, novidades, pemasaran, promosi, penawaran, تسويق,
    تسويقية, عروض, offres, publicité, prospection, werbung, angebote, offerte, promozioni,
    pubblicità, pazarlama, kampanya, ticari, рассылка, рассылку, рассылки, маркетинг, акции, অফার,
    মার্কেটিং, சலுகைகள், ఆఫర్లు, آفرز, مارکیٹنگ
""")
MESSAGES = MARKETING | phrases("""
    message, messages, messaging, messaged, msg, msgs, send, contacted, to contact, we contact,
    can contact, may contact, contact ok, contact allowed, contact permission, contact me,
    communication, communications, comms, notifications, notify, outreach, संदेश, मैसेज, mensajes,
    comunicaciones, contactar, enviar, mensagens, comunicações, contatar, pesan, dihubungi, kirim,
    رسائل, contacter, contacté, nachrichten, kontaktieren, kontaktiert, messaggi, comunicazioni,
    contattare, mesaj, ileti, iletişim, сообщения, বার্তা, செய்திகள், సందేశాలు, پیغامات
""")
# With yes and no below it, such a header may be about permission.
HINTS = (
    WHATSAPP
    | MESSAGES
    | phrases("""
    subscribe, subscriber, subscription, opt, permission, permissions, allowed, agree, agreed,
    gdpr, lgpd, rgpd, dsgvo, dpdp, kvkk, reachable, marketable, messageable, contactable, updates,
    news, in touch, hear from, keep me, keep informed, keep updated, stay informed, stay updated,
    sign me up, interested, preference, preferences, अनुमति, autoriza, autorización,
    autorização, acepta, aceita, autorisation, erlaubnis, izni, разрешение, подписка, অনুমতি,
    परवानगी, அனுமதி, అనుమతి, اجازت
""")
)
# Words that leave it plain what was agreed to. "Surgery consent" has another.
NEUTRAL = phrases("""
    is, has, have, to, for, of, on, via, by, from, the, a, and, or, i, we, you, me, us, our, do,
    would, be, yes, no, y, n, true, false, status, state, flag, given, customer, user, contact,
    member, subscriber, phone, mobile, text, explicit, double, all, in, de, del, al, el, la, para,
    por, em, do, ao, pelo, estado, cliente, sí, sim, não, le, les, au, aux, par, oui, non, zu, zur,
    für, per, ja, nein, untuk, ya, tidak, على, عبر, की, के, लिए, पर, на, di, c
""")

OPT_OUT = phrases("""
    opt out, opts out, opted out, opt outs, unsubscribe, unsubscribed, unsubscribes, unsub,
    unsubbed, do not contact, don't contact, do not message, dnc, ndnc, dnd, do not disturb,
    blocked, blacklisted, blocklisted, सदस्यता समाप्त, अनसब्सक्राइब, dado de baja, fecha de baja,
    desuscrito, no contactar, no molestar, bloqueado, descadastrado, descadastro, não contatar,
    não perturbe, berhenti berlangganan, jangan hubungi, diblokir, إلغاء الاشتراك, محظور,
    désabonné, désinscrit, désinscription, désabonnement, ne pas contacter, bloqué, abgemeldet,
    abmeldung, werbesperre, werbewiderspruch, gesperrt, blockiert, disiscritto, non contattare,
    bloccato, abonelikten çıktı, engellendi, отписался, отписан, отписка, не беспокоить,
    заблокирован, আনসাবস্ক্রাইব, ان سبسکرائب
""")
REVOKED = phrases("""
    withdrawn, withdrew, withdrawal, revoked, refused, declined, denied, not given, revocado,
    revogado, refus, widerrufen, revocato
""")
# An opt-out beside a word for messages.
STOP = phrases("""
    stop, stopped, block, suppress, suppressed, suppression, suppressions, blacklist, blocklist,
    baja, lista negra, отказ
""")
# The same, but alone these are only a doubt.
EXCLUDE = phrases("""
    exclude, excluded, mute, muted, paused, banned, disable, disabled, refuses, declines, rejects,
    objects, objection, not interested, excluir, excluido, rechaza, recusa, tolak, refuse, رفض
""")
NOT = phrases("""
    no, not, non, never, dont, t, without, sin, sem, não, tidak, tanpa, jangan, غير, عدم, لا, sans,
    pas, kein, keine, ohne, nicht, senza, не, без
""")
# These come after what they negate.
NOT_AFTER = phrases("""
    not allowed, not permitted, not wanted, not ok, nicht erlaubt, nicht erwünscht, unerwünscht,
    नहीं, मत, न, istemiyor, yok, বন্ধ, வேண்டாம், వద్దు, نہیں
""")
YES = phrases("yes, y, sí, sim, ya, oui, ja, हाँ, हां, да, نعم")

# These may stand between a "not" and what it negates.
JOINING = phrases("or, and, nor, be, any, more, further")
ANY_CHANNEL = WHATSAPP | phrases("or message, or contact, all channels, any channel")
CALLS = phrases("call, calls, calling")
OTHER_CHANNEL = CALLS | phrases("""
    email, emails, emailing, mail, mailing, sms, rcs, newsletter, newsletters, push, voice,
    telemarketing, post, postal, fax, telegram, messenger, instagram, facebook, viber, ईमेल,
    correo, llamadas, boletín, ligações, surel, بريد, courriel, appels, anrufe, eposta, почта, смс,
    ইমেল
""")
OTHER_PURPOSE = phrases("""
    cookie, cookies, ads, ad, tracking, analytics, enrichment, profiling, personalization,
    personalisation, retargeting, sharing, data sale, third party, third parties, photo, photos,
    recording, survey, surveys, research, anuncios
""")
# These are other purposes too, unless the header also names marketing.
NOT_MARKETING = phrases("""
    transactional, utility, order update, order updates, order status, order notifications,
    order alerts, shipping, delivery, service, reminder, reminders, otp, authentication, payment,
    card, invoice, receipts, transaccional, transacional, transactionnel, pedido, pedidos, pesanan,
    commande
""")
# And these, unless it names marketing or WhatsApp.
SMALL_PRINT = phrases("""
    terms, privacy, processing, términos, termos, privacidad, privacidade, agb, datenschutz
""")
# A yes under one of these is no consent, and no opt-out either.
LACKING = phrases("pending, missing, expired")
# What happened to a message, or to a number, is not what the person wants.
ACTIVITY = phrases("""
    sent, delivered, read, opened, clicked, replied, received, failed, redeemed, used, claimed,
    applied, verified, valid, count, total, last, code, number of, no of, offer accepted,
    offer declined, offer refused, campaign approved
""")
# "Opt-in IP" and "Subscriber's name" are about consent, but do not give or refuse it.
NOT_ANSWER = phrases("""
    ip, id, url, link, version, reason, count, name, title, level, nom, nome, nombre, nama, motivo,
    اسم, رقم
""")
DATE = phrases("""
    at, on, date, time, timestamp, since, तारीख, तिथि, दिनांक, fecha, data, em, tanggal, تاريخ,
    datum, am, tarihi, дата
""")
SOURCE = phrases("""
    source, method, mode, स्रोत, fuente, origen, origem, fonte, sumber, مصدر, origine, quelle
""")
WORDING = phrases("wording, text, statement, texto, teks, نص, texte, wortlaut")

STATUS = phrases("""
    status, state, subscription, subscription status, subscriber status, contact status,
    marketing status, whatsapp status, स्थिति, estado, estatus, suscripción, situação, inscrição,
    langganan, الحالة, الاشتراك, statut, abonnement, stato, durum, durumu, статус, অবস্থা, स्थिती,
    நிலை, స్థితి, حیثیت
""")
PLACE = phrases("state")
# Where a team may also write "do not contact".
REMARKS = phrases("""
    note, notes, remark, remarks, comment, comments, segment, list, stage, disposition, notas,
    observaciones, observações, catatan, keterangan, ملاحظات, remarques, bemerkung
""")
# The status of one of these may be "blocked" with nobody having asked for it.
THINGS = phrases("""
    order, payment, financial, fulfillment, fulfilment, shipment, shipping, delivery, card, credit,
    loan, ticket, task, project, deal, invoice, kyc, pedido, pesanan, commande
""")
