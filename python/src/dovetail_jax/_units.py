"""Figures as people read them."""


def size(count: float) -> str:
    return f"{count / 2**30:.2f} GiB" if count >= 2**30 else f"{count / 2**20:.2f} MiB"


def time(micros: float) -> str:
    if micros >= 1e6:
        return f"{micros / 1e6:.3f} s"
    return f"{micros / 1e3:.2f} ms" if micros >= 1e3 else f"{micros:.1f} us"


def amount(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 or count == int(count) else f"{count:.3g}"


def counted(count: float, noun: str) -> str:
    return f"{amount(count)} {noun}{'' if count == 1 else 's'}"
