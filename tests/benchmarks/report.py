"""Prints each figure beside its target."""

MISSED = []


def figure(work, text, met=None):
    print(f"  {work:<62} {text}{ {None: '', True: '  met', False: '  MISSED'}[met] }", flush=True)
    MISSED.extend([work] * (met is False))


def ratio(work, ours, theirs, wanted):
    """Less is better for both."""
    times = f"{theirs / ours:.1f}x" if ours else "none"
    figure(work, f"{ours:g} against {theirs:g}: {times}, for a target of {wanted}x", ours * wanted <= theirs)
