"""`python -m rulewood`."""

from rulewood.cli.main import main

raise SystemExit(main())
