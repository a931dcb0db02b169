"""Markdown that CommonMark would damage, and how every reader of ours has to read it.

A reading is the text with <b>, <i> and <s> for emphasis, <a> for a link and <tex> for a formula. White space is one
space. `tests/contract/test_platforms.py` and `tests/browser/test_messages.py` use these too.
"""

AS_WRITTEN = {
    "windows paths": r"Look in C:\Users\sam\.ssh\config, then D:\site\_build, then \\nas\photos.",
    "paths from a root": r"Try C:\.ssh, D:\_build\_a_, %USERPROFILE%\.aws, $env:HOME\_x, ~\.m2 and ..\.venv\Scripts",
    "paths with spaces": r"In C:\Program Files (x86)\_app or C:\Users\Sam Smith\.ssh",
    "shares": r"Open \\nas or \\nas\_photos\#recycle or \\10.0.0.2\c$\.x or \\?\C:\_x or \\.\pipe\_x",
    "relative paths": r"See src\app\__pycache__\x, src\_x\app and sam\.ssh",
    "wildcards": r"Delete C:\logs\*.log, C:\src\**\*.obj and D:\tmp\*",
    "a path that ends a line": "Go to C:\\temp\\\nor D:\\\nnow",
    "a pattern": r"Match \d+\.\d+ here",
    "prices": "It costs $5, or $10 with tax: $5-$10, US$3 and US$4, $1,200/$1,500, $5 or 5$.",
    "prices in chinese": "售价$5，折后$4。每月$5/人，或 50$/年",
    "currency in brackets": "Price ($) = cost ($) + tax",
    "price classes": "Cafe: $$, bar: $$$, inn: $$ and so on $$",
    "dollars in two paragraphs": "The shell has $$\n\nSet a_1=2 and print $$",
    "shell variables": "Set $HOME/$USER, $A:$B, ${a}${b} and $(pwd)/$(date)",
    "arithmetic": "2*3*4 and x**2 + y**2 and (a)*(b)*c",
    "special names": "Edit __init__.py and __set_name__",
    "an equals sign on its own line": "a + b\n=\nc",
}
READINGS = {
    "bold beside chinese": ("**优点：**部署简单，适合**小团队**使用", "<b>优点：</b>部署简单，适合<b>小团队</b>使用"),
    "bold around quotes": ("这是**“重点”**和**(注)**内容", "这是<b>“重点”</b>和<b>(注)</b>内容"),
    "bold before latin": ("**注意：**API 已变", "<b>注意：</b>API 已变"),
    "japanese": (
        "これは**「重要」**で、*「斜」*と~~「旧」~~です",
        "これは<b>「重要」</b>で、<i>「斜」</i>と<s>「旧」</s>です",
    ),
    "korean": ("**스크립트(script)**는 코드다", "<b>스크립트(script)</b>는 코드다"),
    "ordinary emphasis": ("**a** *b* _c_ __D e__ un**real**", "<b>a</b> <i>b</i> <i>c</i> <b>D e</b> un<b>real</b>"),
    "escapes": (r"\*a\* my\_name \[1\] \(see above\) \$x\$ a\\b", r"*a* my_name [1] (see above) $x$ a\b"),
    "escaped paths": (r"C:\\Users\\sam\\.ssh and \\\\nas\\\_x", r"C:\Users\sam\.ssh and \\nas\_x"),
    "paths in bold": (r"**C:\a\.b** and **D:\_c\** go", r"<b>C:\a\.b</b> and <b>D:\_c\</b> go"),
    "a path in chinese": (r"打开C:\用户\.ssh，然后**保存**", r"打开C:\用户\.ssh，然后<b>保存</b>"),
    "dollars": ("So:\n$$\na_1\n=\nb_1\n- c\n+ d\n$$\nDone", "So: <tex>a_1 = b_1 - c + d</tex> Done"),
    "brackets": ("\\[\nx\n\n- y \\\\\n> z\n\\]", r"<tex>x - y \\ > z</tex>"),
    "a formula that opens in a sentence": ("So $$a\n=\nb\n- c$$ holds", "So <tex>a = b - c</tex> holds"),
    "a formula in a list": ("- So\n  \\[\n  a\n  - b\n  \\]\n- End", "• So <tex>a - b</tex> • End"),
    "a formula in a quote": ("> $$\n> a\n> - b\n> $$", "<tex>a - b</tex>"),
    "an environment": (
        "\\begin{align}\na &= b \\\\\n- c\n\\end{align}",
        r"<tex>\begin{align} a &= b \\ - c \end{align}</tex>",
    ),
    "inline formulas": (
        r"If $a*b*c$ and \( \{x_1\} \) then \[ y = 2 \] or $n$",
        r"If <tex>a*b*c</tex> and <tex>\{x_1\}</tex> then <tex>y = 2</tex> or <tex>n</tex>",
    ),
    "formulas in chinese": (r"设$x^2$为\(y\)，则", "设<tex>x^2</tex>为<tex>y</tex>，则"),
    "a formula beside prices": ("**$5** for $x_1$ and **6$**", "<b>$5</b> for <tex>x_1</tex> and <b>6$</b>"),
    "dollars in code": ("Use `$$` for\n- a_1\n- `$$`", "Use $$ for • a_1 • $$"),
    "ones": ("1. a\n1. b\n   1. c\n   1. d\n1. e\n   1. f", "1. a 2. b 1. c 2. d 3. e 1. f"),
    "ones around code and bullets": ("1. a\n```\nx\n```\n1. b\n- y\n\n1. c", "1. a x 2. b • y 3. c"),
    "two lists": ("For:\n1. a\n\nAgainst:\n1. b", "For: 1. a Against: 1. b"),
    "chosen numbers": ("3. a\n2. b\n7. c", "3. a 2. b 7. c"),
    "an address before chinese": (
        "见https://e.com/docs查看，或 http://localhost:8080打开https://e.com。",
        "见<a>https://e.com/docs</a>查看，或 <a>http://localhost:8080</a>打开<a>https://e.com</a>。",
    ),
    "an address with chinese in it": (
        "https://e.com/wiki/北京2008奥运，https://e.com/C语言/1?q=你好。",
        "<a>https://e.com/wiki/北京2008奥运</a>，<a>https://e.com/C语言/1?q=你好</a>。",
    ),
    "an address in bold": ("**https://e.com/a**然后", "<b><a>https://e.com/a</a></b>然后"),
    "a mail address": ("写给 mailto:sam@e.com即可", "写给 <a>mailto:sam@e.com</a>即可"),
    **{name: (text, " ".join(text.split())) for name, text in AS_WRITTEN.items()},
    # The browser's test puts all cases in one message, and this one has to end it.
    "an unfinished formula": ("So:\n$$\na\n=\n- b", "So: <tex>a = - b</tex>"),
}

WIDE_TABLE = """\
| Plan | Monthly price | Storage | 适用场景 | Check |
|---|--:|---|---|---|
| Starter | $5 | 10 GB<br>no backups | 个人和小型团队的日常使用 | `ls | wc` |
| Business | $50 | $|x| + 1$ | [Pricing](https://e.com/p) | one | spare |
"""
WIDE_TABLE_CELLS = [
    *("Plan", "Monthly price", "Storage", "适用场景", "Check"),
    *("Starter", "$5", "10 GB", "no backups", "个人和小型团队的日常使用", "ls | wc"),
    *("Business", "$50", "|x| + 1", "Pricing", "one | spare"),
]
