package pdf

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// unlock reads a file's objects with the password in each encoding that it may
// have, and then with none: of several files, only some may need it.
//
// Revisions 5 and 6 take a password in UTF-8. The earlier ones take it in
// PDFDocEncoding (7.6.3.3), for which some writers use Windows-1252.
func unlock(ctx context.Context, data []byte, password string, conf *model.Configuration) (parsed *model.Context, err error) {
	composed := norm.NFC.String(password)
	windows, _ := charmap.Windows1252.NewEncoder().String(composed)
	var tried []string
	for _, spelling := range []string{password, composed, docEncoded(composed), windows, ""} {
		if slices.Contains(tried, spelling) {
			continue
		}
		tried = append(tried, spelling)
		conf.UserPW, conf.OwnerPW = spelling, spelling
		switch parsed, err = pdfcpu.Read(ctx, bytes.NewReader(data), conf); {
		case err == nil:
			return parsed, nil
		case len(tried) == 1 && !errors.Is(err, pdfcpu.ErrWrongPassword):
			return nil, err
		}
	}
	return nil, err
}

// docEncoded returns s in PDFDocEncoding, or "" if that lacks one of its characters.
func docEncoded(s string) string {
	var encoded []byte
	for _, r := range s {
		switch i := slices.Index(docEncodingHigh, r); {
		case i >= 0:
			encoded = append(encoded, byte(0x80+i))
		case r <= 0xff:
			encoded = append(encoded, byte(r))
		default:
			return ""
		}
	}
	return string(encoded)
}
