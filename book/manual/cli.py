# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Command-line reference
#
# Results go to standard output and progress to standard error. A mistake gets one message and a
# non-zero exit status. Ctrl-C stops a command at once and leaves no half-written file. This page is
# generated from the commands themselves.

# %% tags=["remove-input"]
import typer

import rankcf
from rankcf.cli import app
from rankcf.cli.reading import OPTIONS
from rankcf.report.notebook import show_text, table

READING = set(OPTIONS)


def options(command, names):
    chosen = [one for one in command.params if one.name in names]
    table(
        [
            {
                "argument": one.metavar
                if one.param_type_name == "argument"
                else " ".join(
                    [", ".join(one.opts + one.secondary_opts), one.metavar or ""]
                ),
                "meaning": one.help,
                "default": "" if one.default in (None, False) else str(one.default),
            }
            for one in chosen
        ]
    )


commands = typer.main.get_command(app).commands
show_text("Method names: " + ", ".join(f"`{name}`" for name in rankcf.METHODS) + ".")
for name, command in commands.items():
    show_text(f"**`rankcf {name}`**: {command.help}")
    options(command, {one.name for one in command.params} - READING)
show_text("**Reading options**, for every command that takes ratings:")
options(commands["info"], READING)
