"""For MkDocs: a link to a file outside docs/ becomes that file's path in the checkout."""

import posixpath
import re
from typing import Any


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    def unlinked(link: re.Match[str]) -> str:
        path = posixpath.normpath(f"docs/{page.file.src_uri}/../{link[2]}")
        return link[0] if path.startswith("docs/") else f"{link[1]} (`{path}`)"

    return re.sub(r"\[([^]]+)\]\((\.\./[^)#]+)[^)]*\)", unlinked, markdown)
