package document

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// decode turns bytes into text as a browser does, but takes valid UTF-8 for
// what it is: a page keeps its old declaration when it is saved in UTF-8.
func decode(data []byte, contentType string) (string, error) {
	encoding, name, _ := charset.DetermineEncoding(data, contentType)
	if !utf8.Valid(data) || name == "iso-2022-jp" {
		var err error
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return "", err
		}
	}
	return strings.TrimPrefix(string(data), "\ufeff"), nil
}

func isBinary(text string) bool {
	return strings.Contains(text[:min(len(text), 1024)], "\x00")
}

func textFormat(text string, _ Options) Format {
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return HTML
	}
	return Text
}
