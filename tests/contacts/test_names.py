import pytest

from contacts.models import Contact

GREETED = {
    "Asha Rao": "Asha",
    "Dr. Asha Rao": "Asha",
    "DR ASHA RAO": "ASHA",
    "Dr.Asha": "Asha",
    "Mr Dev Nair": "Dev",
    "Mr. Shah": "Shah",
    "Shah, Bela": "Bela",
    "Rao, Dr. Asha": "Asha",
    "Asha Rao, PhD": "Asha",
    "Smt. Kamala Devi": "Kamala",
    "Shri Ram Kumar": "Ram",
    "CA Ravi Jain": "Ravi",
    "Md. Imran Khan": "Imran",
    "K. Ramesh": "Ramesh",
    "A.P. Kumar": "Kumar",
    "Sra. María López": "María",
    "Dra. Ana Souza Lima": "Ana",
    "Herr Dr. Jan Roth": "Jan",
    "Ibu Sari": "Sari",
    "Sri Wahyuni": "Sri",
    "Prince Kumar": "Prince",
    "Anne-Marie Roux": "Anne-Marie",
    "डॉ. आशा राव": "आशा",
    "आशा राव": "आशा",
    "د. سارة أحمد": "سارة",
    "山田太郎": "山田太郎",
    "🌸 Asha": "Asha",
    "Asha,": "Asha",
    "Dr.": "",
    "": "",
}


@pytest.mark.parametrize(("name", "greeted"), GREETED.items())
def test_first_name_is_the_given_name_without_a_title(name, greeted):
    assert Contact(name=name).value("first_name") == greeted


def test_an_imported_first_name_is_used_as_it_is():
    contact = Contact(name="Mary Ann Lee", fields={"first_name": "Mary Ann"})
    assert contact.value("first_name") == "Mary Ann"
