package document

import (
	"encoding/base64"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func mailOf(contentType, body string) string {
	return "Received: from relay.example ([192.0.2.9])\n by mx.example; Mon, 3 Mar 2025 10:00:00 +0000\nFrom: Example CERT <cert@sender.example>\nTo: soc@member.example\n" +
		"Subject: =?iso-8859-1?q?Une_alerte_=E9mise?=\nDate: Mon, 3 Mar 2025 10:00:00 +0100\nContent-Type: " + contentType + "\n\n" + body
}

func base64Part(headers, content string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(content))
	return "--b\n" + headers + "\nContent-Transfer-Encoding: base64\n\n" + encoded[:8] + " \n" + encoded[8:] + "\n"
}

var sampleMail = mailOf("multipart/mixed; boundary=b", "--b\nContent-Type: multipart/alternative; boundary=c\n\n"+
	"--c\n\nTLP:AMBER\nIt calls a[.]example.\n"+
	"--c\nContent-Type: text/html; charset=koi8-r\nContent-Transfer-Encoding: quoted-printable\n\n<p>It calls a[.]ex=\nample, =C4=C1.</p>\n--c--\n"+
	base64Part("Content-Type: application/octet-stream\nContent-Disposition: attachment; filename=old.pdf", string(pagesOf(nil, at(50, 100, "1 May 2019")+at(50, 200, "It called b[.]example."))))+
	base64Part("Content-Type: application/pdf; name=cut.pdf", "%PDF-1.7 and no more")+
	base64Part("Content-Type: text/plain; name=sample.js", "fetch('c.example')")+
	base64Part("Content-Type: image/png; name=logo.png", "\x89PNG and so on")+
	"--b\nContent-Type: message/rfc822\n\nSubject: Earlier\nTo: d@member.example\n\nIt slept.\n--b--\n")

func TestMail(t *testing.T) {
	const want = "Une alerte émise\nFrom: Example CERT <cert@sender.example>\nIt calls a[.]example, да.\nAttachment: old.pdf\n1 May 2019\nIt called b[.]example.\nEarlier\nIt slept.\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleMail)
	for _, data := range []string{sampleMail, strings.ReplaceAll(sampleMail, "\n", "\r\n"), strings.ReplaceAll(sampleMail, "\n", "\r"), "\ufeff" + sampleMail, utf16, "From cert Mon Mar  3 10:00:00 2025\n" + sampleMail} {
		d := read(t, "saved.txt", data)
		if d.Text != want || d.Format != Mail || d.TLP != TLPAmber || d.Title != "Une alerte émise" || d.Publisher != "Example CERT" || dateOf(d) != "2025-03-03 published" {
			t.Errorf("%+v", d)
		}
		if len(d.Notes) != 2 || !strings.Contains(d.Notes[0], "cut.pdf") || !strings.Contains(d.Notes[1], "sample.js") {
			t.Error(d.Notes)
		}
		wantDeclared(t, d, map[string]string{"cert@sender.example": "no", "a[.]example": ""})
		if got := lastSeen(d, "b[.]example"); got != "2019-05-01" {
			t.Errorf("the attachment's values date from %s", got)
		}
	}
}

func TestAttachmentMarksButDoesNotClear(t *testing.T) {
	for marking, want := range map[string]TLP{"TLP:RED": TLPRed, "TLP:CLEAR": ""} {
		d := read(t, "", mailOf("multipart/mixed; boundary=b", "--b\n\nWe were hit.\n"+base64Part("Content-Type: text/plain; name=a.txt", marking)+"--b--"))
		if d.TLP != want {
			t.Errorf("an attachment with %s gives %q", marking, d.TLP)
		}
	}
}

func TestMailbox(t *testing.T) {
	const postmark = "From cert Mon Mar  3 10:00:00 2025\n"
	d := read(t, "", postmark+mailOf("text/plain; format=flowed; delsp=yes", "a.exam \nple\nFrom here on\n\n")+postmark+mailOf("text/plain", "TLP:RED"))
	if d.TLP != TLPRed || !strings.Contains(d.Text, "a.example\nFrom here on") || strings.Contains(d.Text, "relay") {
		t.Errorf("%+v", d)
	}
}

func TestNoteThatOpensLikeAMail(t *testing.T) {
	for _, text := range []string{"From: a@b.example\nSubject: Invoice\nC2: c.example\n\nWe saw it.", "From: a@b.example\nSubject: Invoice\n"} {
		if d := read(t, "", text); d.Format != Text {
			t.Errorf("%q is read as %s", text, d.Format)
		}
	}
}

func TestSavedPage(t *testing.T) {
	d := read(t, "", "From: <Saved by Blink>\nSubject: A loader\nDate: Mon, 3 Mar 2025 10:00:00 +0000\nContent-Type: multipart/related; boundary=b\n\n"+
		base64Part("Content-Type: text/html\nContent-Location: https://labs.example/2019/10/loader", `<nav><a href="/">Home</a></nav><p>It calls a[.]example.</p>`)+
		base64Part("Content-Type: text/html", "<p>An advertisement</p>")+base64Part("Content-Type: text/css", "p { color: red }")+"--b--")
	if d.Text != "It calls a[.]example.\n" || d.Format != HTML || d.Title != "A loader" || dateOf(d) != "2019-10-01 address" || len(d.Notes) > 0 {
		t.Errorf("%+v", d)
	}
}
