"""What conda-create runs when no conda program is there. Usage: FOLDER PACKAGE..."""

import asyncio
import sys

import rattler


async def create(folder: str, packages: list[str]) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, target_prefix=folder, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(create(sys.argv[1], sys.argv[2:]))
    except Exception as error:  # py-rattler's errors have no common class.
        sys.exit(f"dovetail: cannot fetch {' '.join(sys.argv[2:])} from conda-forge: {error}")
