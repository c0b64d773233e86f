"""scikit-learn estimators. They take data frames as they are, and the fitted tree is `tree_`."""

try:
    from rulewood.sklearn.estimators import TreeClassifier, TreeRegressor
except ModuleNotFoundError as error:
    if str(error.name).partition(".")[0] not in ("sklearn", "scipy"):
        raise
    raise ImportError("rulewood.sklearn needs scikit-learn: pip install scikit-learn") from error

__all__ = ["TreeClassifier", "TreeRegressor"]
