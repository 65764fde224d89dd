"""Names that hold markup. If one were read as HTML, the page would gain an <img> or a <u>."""

TARGET = "<u>结果</u>"
COLUMN = '"><img src=x onerror=alert(1)>'
LEVEL = "</script><u>{{ 7 * 7 }}"
LABEL = "</svg><u>bad & 'worse'"
TIME = "<u>month"
