import sys
from argparse import ArgumentParser

from whatsapp.sandbox import command

parser = ArgumentParser(prog="python -m whatsapp.sandbox", description="A simulated WhatsApp.")
command.add_arguments(parser)
try:
    command.serve(vars(parser.parse_args()))
except command.CannotServe as error:
    sys.exit(str(error))
