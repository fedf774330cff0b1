from optouts.text import words


def gist(text: str) -> list[str]:
    return words(text)
