"""What shops, CRMs and address books call their columns. Everything is compared after `fold`."""

import re
import unicodedata

_ALIKE = str.maketrans("ةىـı", "هي i")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)")


def fold(text: str) -> str:
    """Words in lower case, with no accents, punctuation or Arabic article."""
    text = unicodedata.normalize("NFKD", text).casefold().translate(_ALIKE)
    # Devanagari's vowel signs are marks too, but they do not combine, and so they stay.
    letters = (
        letter if unicodedata.category(letter)[0] in "LNM" else " "
        for letter in text
        if not unicodedata.combining(letter)
    )
    return " ".join(re.sub(r"^ال(?=..)", "", word) for word in "".join(letters).split())


def words(header: str) -> list[str]:
    """As `fold`, and with `mobilePhone2` taken apart."""
    return fold(_CAMEL.sub(" ", re.sub(r"(?i)whats ?app", " whatsapp ", header))).split()


def runs(words: list[str]) -> set[str]:
    """Each word, and each two or three in a row, as `phrases` spells them."""
    return {"".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words))}


def phrases(listed: str) -> frozenset[str]:
    """Comma-separated phrases, without their spaces so that `First Name` is `firstname`."""
    return frozenset(fold(phrase).replace(" ", "") for phrase in listed.split(","))


WHATSAPP = phrases("""
    whatsapp, wa, waid, wapp, wpp, wsp, whats, zap, nowa, व्हाट्सएप, व्हाट्सऐप, व्हाट्सअप, व्हॉट्सऐप,
    वॉट्सऐप, वाट्सएप, واتساب, واتس, وتساب, واتسآب, ватсап, вотсап, হোয়াটসঅ্যাপ, व्हॉट्सॲप,
    வாட்ஸ்அப், వాట్సాప్, واٹس ایپ
""")
PHONE = WHATSAPP | phrases("""
    phone, phones, phonenumber, phoneno, phonenum, telephone, tel, telno, ph, phno, mobile, mobiles,
    mob, mobno, mobileno, mobilenumber, mobilephone, cell, cellphone, cellular, msisdn, e164, gsm,
    sms, contactnumber, contactno, homephone, workphone, billingphone, shippingphone,
    फ़ोन, मोबाइल, मोबाईल, दूरभाष, टेलीफोन,
    teléfono, teléfonos, telf, tlf, tfno, móvil, celular, cel, telefone, fone, telemóvel,
    telepon, telp, tlp, telpon, hp, nohp, notelp, handphone, ponsel, seluler,
    هاتف, جوال, موبايل, محمول, تليفون, تلفون, خلوي, نقال,
    portable, cellulaire, cellulare,
    telefon, telefonnummer, telefonnr, telnr, handy, handynummer, handynr,
    mobil, mobilnummer, mobilnr, mobiltelefon, mobilfunk, mobilfunknummer, rufnummer, festnetz,
    landline, телефон, мобильный, ফোন, মোবাইল, தொலைபேசி, ఫోన్, فون, موبائل
""")
MOBILE = phrases("""
    mobile, mob, mobileno, mobilenumber, mobilephone, cell, cellphone, cellular, मोबाइल, móvil,
    celular, telemóvel, hp, handphone, ponsel, جوال, موبايل, portable, cellulare, handy, mobil
""")
# These name a phone only when phones stand below them.
NUMBER = phrases("""
    number, numbers, no, num, nr, n, nº, contact, contacts, to, recipient, address, id,
    नंबर, नम्बर, नं, संख्या, संपर्क, सम्पर्क, sampark, número, números, nro, contacto, contato,
    nomor, nomer, kontak, رقم, اتصال, تواصل, nummer, kontakt, kontaktnummer
""")
# Words that leave a phone the person's own. "Referrer phone" and "Phone type" have others.
OWN = NUMBER | phrases("""
    primary, secondary, main, other, alternate, alternative, alt, home, work, business, office,
    personal, customer, client, user, lead, buyer, member, subscriber, guest, billing, shipping,
    default, value, your, full, international, with, country, code, e, app, required, optional, or,
    ग्राहक, का, ka, grahak, de, del, do, da, du, la, com, con, cliente, principal, casa, trabajo,
    trabalho, comercial, residencial, particular, fijo, fixo, ddd, facturación, pelanggan, utama,
    rumah, kantor, aktif, عميل, اب, منزل, عمل, domicile, bureau, professionnel, personnel, fixe,
    privat, geschäftlich, kunde, kunden
""")
# Words that make a column something about a phone, rather than the phone.
NOT_PHONE = phrases("""
    fax, telefax, type, label, model, brand, status, verified, ext, extension, carrier, date, tipo,
    typ, jenis, نوع
""")

CALLING_CODE = phrases("""
    country code, country calling code, calling code, dial code, dialing code, dialling code, isd,
    isd code, phone code, phone country code, mobile country code, phone country, phone prefix,
    country prefix, country dial code, country phone code, whatsapp country code,
    देश कोड, देश का कोड, कंट्री कोड, desh code, código de país, código del país, código país,
    prefijo, prefijo internacional, indicativo, código do país, ddi, kode negara, رمز الدولة,
    كود الدولة, رمز البلد, مفتاح الدولة, indicatif, indicatif pays, indicatif du pays, code pays,
    indicatif téléphonique, ländervorwahl, landesvorwahl, ländercode
""")
FULL_NAME = phrases("""
    full name, display name, contact name, customer name, client name, lead name, buyer name,
    member name, guest name, subscriber name, recipient name, person name, billing name,
    profile name, whatsapp name, your name, name of customer, पूरा नाम, ग्राहक का नाम, ग्राहक नाम,
    pura naam, poora naam, grahak ka naam, nombre completo, nombre y apellido, nombre y apellidos,
    nombres y apellidos, nombre del cliente, nombre de contacto, nombre del contacto, nome completo,
    nome do cliente, nome do contato, nome e sobrenome, nama lengkap, nama pelanggan, nama kontak,
    الاسم الكامل, الاسم بالكامل, اسم العميل, اسم الزبون, nom complet, nom du client, nom du contact,
    nom et prénom, prénom et nom, vollständiger name, voller name, kundenname, kontaktname,
    anzeigename, vor- und nachname
""")
# Alone, the whole name. Beside another part of the name, the part that is missing.
NAME = phrases("name, names, नाम, naam, nombre, nombres, nome, nama, الاسم, nom")
# The name, if no other column is.
PERSON = phrases("""
    customer, client, contact, person, ग्राहक, cliente, contacto, contato, pelanggan, العميل,
    kunde, kontakt
""")
FIRST_NAME = phrases("""
    first name, given name, forename, fname, first, customer first name, contact first name,
    billing first name, पहला नाम, प्रथम नाम, pehla naam, primer nombre, nombre de pila,
    primeiro nome, nome próprio, nama depan, الاسم الأول, prénom, vorname
""")
MIDDLE_NAME = phrases("""
    middle name, additional name, मध्य नाम, segundo nombre, nome do meio, nama tengah,
    الاسم الأوسط, deuxième prénom, zweiter vorname, weitere vornamen
""")
LAST_NAME = phrases("""
    last name, surname, family name, lname, last, customer last name, contact last name,
    billing last name, उपनाम, अंतिम नाम, सरनेम, कुलनाम, upnaam, apellido, apellidos, sobrenome,
    último nome, apelido, nama belakang, nama keluarga, اسم العائلة, الاسم الأخير, اللقب,
    nom de famille, nachname, familienname
""")
LANGUAGE = phrases("""
    language, lang, locale, language code, preferred language, भाषा, bhasha, idioma, lengua,
    língua, bahasa, اللغة, langue, sprache
""")
TIME_ZONE = phrases("""
    time zone, tz, समय क्षेत्र, zona horaria, huso horario, fuso horário, zona waktu,
    المنطقة الزمنية, fuseau horaire, zeitzone
""")
TAGS = phrases("""
    tags, tag, labels, groups, group membership, categories, टैग, etiquetas, etiqueta, marcadores,
    label, الوسوم, وسم, العلامات, étiquettes, libellés, schlagwörter, schlagworte, kategorien
""")

# An opt-out when it is the whole header and has yes or no below it. "Stop" may be a bus stop.
BARE_OPT_OUT = phrases("""
    stop, stopped, stopped on, stopped at, block, suppress, suppressed, suppressed on,
    suppressed at, blacklist, blocklist, do not text, do not market, no contact, baja, lista negra,
    отказ
""")
# These say whose name or address a column holds, as in "First Name (Billing)".
SHIPPING = phrases("shipping, ship, delivery, recipient, envío, entrega, livraison, lieferadresse")
WHOSE = SHIPPING | phrases("""
    billing, bill, to, customer, client, contact, buyer, member, guest, subscriber, attendee, your,
    s, required, optional, facturación, cobrança, faturamento, facturation, rechnung,
    rechnungsadresse, penagihan, cliente
""")
ADDRESS = WHOSE | phrases("""
    address, default, primary, mailing, home, business, work, residence, location, region, name,
    code, iso, alpha, of, or, de, do, du, residencia
""")
COUNTRY = phrases("""
    country, देश, país, negara, الدولة, البلد, pays, land, paese, nazione, ülke, страна, দেশ, நாடு,
    దేశం, ملک
""")
CODE = phrases("code, cc, prefix, código, kode")
