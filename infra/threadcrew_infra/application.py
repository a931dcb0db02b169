from pathlib import Path

_PACKAGE = Path(__file__).parent
APPLICATION = _PACKAGE / "sam" if (_PACKAGE / "sam").is_dir() else _PACKAGE.parent.parent
"""The folder with `template.yaml`: inside an installed package, or the root of a checkout."""
