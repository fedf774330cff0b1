"""What people write to a shop anyway. Nobody means such a message as an opt-in."""

from functools import cache

from optouts.keywords import languages
from optouts.keywords.phrases import without_politeness
from optouts.text import tokens

# Beside the politeness and the refusals that the opt-out rules know in each language.
WORDS = {
    "English": """yes yeah yea yep yup ya yah ok okay okk oki kk sure fine good great nice cool wow
        right correct done maybe no nope nah not now later today tomorrow morning afternoon evening
        night bye goodbye hii hiii hai helo hlo hiya yo hmm lol haha love like welcome test a an the
        and or to for of on in is are am it its this that there here i im me my we you your can
        could do does have get got go want need send tell show know see what when where why who how
        which much many more about interested info information detail details question price prices
        cost rate order orders buy pay paid payment refund return delivery status track available
        size menu catalog catalogue address location call support agent confirm confirmed received
        noted accept agree continue next back""",
    "Hindi and Urdu": """haan han ha haa ji theek thik hai accha acha achha kya kitna namaste
        हाँ हां जी ठीक है अच्छा क्या नमस्ते ہاں جی ٹھیک ہے اچھا""",
    "Spanish": "sí vale dale claro bueno bien listo hola buenas buenos días tardes precio pedido",
    "Portuguese": "sim certo tá bom boa dia tarde noite beleza oi olá tchau quero preço",
    "Indonesian": "iya oke baik siap mau boleh halo pagi siang harga berapa pesan",
    "Arabic": "نعم ايوه تمام طيب حسنا اوكي مرحبا اهلا سلام السلام عليكم السعر",
    "French": "oui ouais daccord bonjour bonsoir salut prix commande",
    "German": "ja gut genau gerne hallo guten tag morgen preis",
    "Bengali": "হ্যাঁ আচ্ছা ঠিক আছে নমস্কার",
    "Marathi": "हो होय बरं नमस्कार",
    "Tamil": "ஆம் ஆமாம் சரி வணக்கம்",
    "Telugu": "అవును సరే నమస్కారం",
    "Turkish": "evet tamam olur merhaba selam fiyat",
    "Italian": "sì va bene ciao buongiorno prezzo",
    "Russian": "да хорошо ладно ок привет здравствуйте цена",
}


def is_everyday(text: str) -> bool:
    """Whether it has no word of its own. A letter or a number alone answers any menu."""
    found = without_politeness(tokens(text))
    if len("".join(found)) < 2:
        return True
    return all(word in _words() or word.isdigit() for word in found)


@cache
def _words() -> frozenset[str]:
    return frozenset(tokens(" ".join([*WORDS.values(), *languages.gather("refusal")])))
