"""`cotrace prom`: installing, checking and starting the plugins.

Each action imports what it needs, so that `cotrace --help` stays quick.
"""

import argparse
import subprocess
from collections.abc import Callable
from pathlib import Path

from cotrace import InputError
from cotrace_prom.install.folder import Folder

_FOLDER_HELP = "the folder with ProM.ini"


def configure_prom(parser: argparse.ArgumentParser) -> None:
    """Add an action for each of this module's commands."""
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(action: Callable[[argparse.Namespace], int | None]) -> argparse.ArgumentParser:
        said = action.__doc__
        command: argparse.ArgumentParser = actions.add_parser(
            action.__name__, help=said, description=said
        )
        command.set_defaults(action=action)
        return command

    for action in (install, uninstall, doctor, launch):
        add(action).add_argument(
            "folder",
            nargs="?",
            metavar="PROM_FOLDER",
            help=f"{_FOLDER_HELP} (default: PROM_HOME, or else the current folder)",
        )

    command = add(script)
    command.add_argument("folder", metavar="PROM_FOLDER", help=_FOLDER_HELP)
    command.add_argument("file", type=Path, metavar="SCRIPT", help="a BeanShell script")
    command.add_argument("arguments", nargs="*", metavar="ARGUMENT", help="for the script")

    command = add(package)
    command.add_argument(
        "folder", nargs="?", metavar="PROM_FOLDER", help="a ProM that is to offer the package"
    )
    command.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("cotrace-package"),
        metavar="DIR",
        help="where to write (default: %(default)s)",
    )
    command.add_argument("--url", help="the address under which that folder will be published")

    add(serve).add_argument("stub", metavar="HASH", help="the hash of the plugins' sources")


def run_prom(args: argparse.Namespace) -> int | None:
    """Run the chosen action."""
    status: int | None = args.action(args)
    return status


def install(args: argparse.Namespace) -> None:
    """Add the plugins to a ProM, or upgrade them."""
    from cotrace_prom.install.doctor import hidden_by
    from cotrace_prom.install.package import install

    folder = Folder.find(args.folder)
    print(f"Installed in {install(folder)}")
    if reason := hidden_by(folder):
        print(f"But {reason}.")
    print('Start ProM anew, import a log, and search the actions for "cotrace".')


def uninstall(args: argparse.Namespace) -> None:
    """Remove the plugins from a ProM."""
    from cotrace_prom.install.package import uninstall

    folder = Folder.find(args.folder)
    done = "Removed cotrace from" if uninstall(folder) else "cotrace was not installed in"
    print(f"{done} {folder.packages}")


def doctor(args: argparse.Namespace) -> int:
    """Check that the plugins work in a ProM, and say what to mend."""
    from cotrace_prom.install.doctor import examine

    problems = examine(Folder.find(args.folder))
    if not problems:
        print('\nAll is well. In ProM, import a log and search the actions for "cotrace".')
        return 0
    print("\nWhat to do:", *(f"- {problem}" for problem in problems), sep="\n")
    return 2


def launch(args: argparse.Namespace) -> None:
    """Open ProM's window within this Python, on Java 11 or later."""
    from cotrace_prom.session import jvm

    jvm.show_window(Folder.find(args.folder))


def script(args: argparse.Namespace) -> int:
    """Run a ProM script without a window, leaving the window's plugin cache alone."""
    from cotrace_prom.install.folder import Java

    folder, path = Folder.find(args.folder), args.file.expanduser().resolve()
    if not path.is_file():
        raise InputError(f"{args.file} is not a file; name a ProM script")
    return subprocess.run(Java.find(folder).script(folder, path, *args.arguments)).returncode


def package(args: argparse.Namespace) -> None:
    """Build the zip and the packages.xml that ProM's Package Manager installs from."""
    from cotrace_prom.install.package import offer, pack

    folder = None if args.folder is None else Folder.find(args.folder)
    archive, listing = pack(args.output.expanduser().resolve(), args.url)
    print(f"Wrote {archive} and {listing.name}")
    if folder is None:
        address = listing.as_uri() if args.url is None else f"{args.url.rstrip('/')}/{listing.name}"
        print("To offer it in a ProM, add this line to that ProM's packages/packages.xml:")
        print(f'  <repository url="{address}" />')
    else:
        offer(folder, listing)
        print('In ProM\'s Package Manager, cotrace is now under "Not installed".')


def serve(args: argparse.Namespace) -> int:
    """Answer the plugins on standard input and output. They start this themselves."""
    from cotrace_prom.plugin.worker import main

    return main(args.stub)
