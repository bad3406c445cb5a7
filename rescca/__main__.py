"""``python -m rescca`` is the ``rescca`` command."""

from rescca.cli import main

raise SystemExit(main())
