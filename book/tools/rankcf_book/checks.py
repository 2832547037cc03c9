"""Where the rerun of a study differs from its record."""

from typing import Any

import numpy as np

CHOSEN = ("settings", "tuned", "swept", "protocol")  # not measured, so compared exactly
# The same machine repeats a result exactly. Another processor rounds sums differently, which
# can swap a few near ties.
TOLERANCE = 5e-4


def changes(stored: dict[str, Any], fresh: dict[str, Any]) -> list[str]:
    """Where a rerun differs. A study may have measured that one method magnifies rounding, and
    recorded its `spread`: that method's figures may then move by twice as much."""
    if "spread" not in stored:
        return differences(stored, fresh, TOLERANCE)
    unsteady, wide = stored["spread"]["method"], max(2 * stored["spread"]["largest"], TOLERANCE)

    def steady(result: dict[str, Any]) -> dict[str, Any]:
        """Without that method's rows, or the statistics over users, which mix all the methods."""
        tables = result.keys() & {"entries", "slips"}
        rest = {key: [row for row in result[key] if row["method"] != unsteady] for key in tables}
        return result | rest | {"groups": None}

    stored, fresh = (one | {"spread": None} for one in (stored, fresh))
    loose = differences(stored, fresh, wide)
    return loose or differences(steady(stored), steady(fresh), TOLERANCE)


def differences(stored: Any, fresh: Any, tolerance: float, where: str = "") -> list[str]:
    """Where two results differ. Measured figures may do so by `tolerance`, and timings freely."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        named, found = f"{where}[{stored['label']}]" if "label" in stored else where, []
        for key in (key for key in stored | fresh if not key.endswith("seconds")):
            at, old, new = f"{named} {key}".strip(), stored.get(key), fresh.get(key)
            if old is None and named.endswith("metrics"):  # one that the record predates
                continue
            if key == "covariance" and old and new and len(old) == len(new):
                found += _spread_differences(old, new, stored["users"], tolerance, at)
            else:
                found += differences(old, new, 0 if key in CHOSEN else tolerance, at)
        return found
    if isinstance(stored, list) and isinstance(fresh, list | tuple) and len(stored) == len(fresh):
        pairs = zip(stored, fresh, strict=True)
        return [line for old, new in pairs for line in differences(old, new, tolerance, where)]
    numbers = isinstance(stored, int | float) and isinstance(fresh, int | float)
    same = abs(stored - fresh) <= tolerance if numbers else stored == fresh
    return [] if same else [f"{where}: recorded {stored!r:.60}, now {fresh!r:.60}"]


def _spread_differences(
    stored: Any, fresh: Any, n_users: int, tolerance: float, where: str
) -> list[str]:
    """By the standard error of each mean and each paired difference, which make the p-values."""

    def errors(covariance: Any) -> np.ndarray:
        variances = np.diag(covariance)
        of_pairs = variances[:, None] + variances - 2 * np.array(covariance) + np.diag(variances)
        return np.sqrt(np.abs(of_pairs) / n_users)

    old, new = errors(stored), errors(fresh)
    excess = np.abs(old - new) - tolerance * (0.04 + 20 * old)  # at 5e-4: 0.00002 and 1%
    worst = np.unravel_index(excess.argmax(), excess.shape)
    if excess[worst] <= 0:
        return []
    return [f"{where}: a standard error was {old[worst]:.6f}, now {new[worst]:.6f}"]
