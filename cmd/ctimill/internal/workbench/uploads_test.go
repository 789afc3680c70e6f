package workbench

import (
	"encoding/base64"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/store"
)

func TestUploads(t *testing.T) {
	b := newBench(t, Config{})
	first, second := b.upload("../report.md", note("First", "a")), b.upload("report.md", note("Second", "b"))
	if first.Name != "report.md" || first.Status != store.Added || second.Status != store.Added {
		t.Errorf("two files of one name: %+v and %+v", first, second)
	}
	if again := b.upload("copy.md", note("First", "a")); again.Status != store.Unchanged || again.Report != first.Report {
		t.Errorf("a copy: %+v", again)
	}
	if job := b.upload("broken.pdf", "%PDF-1.7 and no more"); job.State != "failed" || job.Error == "" {
		t.Errorf("a damaged file: %+v", job)
	}
	if hits := decode[Hits](b, b.get("/api/reports?q=b[.]moth[.]example")); hits.Total != 1 || hits.Reports[0].ID != second.Report {
		t.Errorf("found %+v", hits)
	}
	b.do(http.StatusNoContent, "DELETE /api/reports/"+first.Report, "")
	if hits := decode[Hits](b, b.get("/api/reports")); hits.Total != 1 {
		t.Errorf("%d reports are left", hits.Total)
	}
}

// form uploads files, given as alternating names and contents.
func (b *bench) form(status int, query string, files ...string) (string, http.Header) {
	b.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for i := 0; i < len(files); i += 2 {
		part, _ := form.CreateFormFile("file", files[i])
		fmt.Fprint(part, files[i+1])
	}
	_ = form.Close()
	return b.do(status, "POST /api/uploads?"+query, body.String(), "Content-Type: "+form.FormDataContentType())
}

func TestUploadsAreReadAsTheCommandReadsThem(t *testing.T) {
	b, scratch := newBench(t, Config{}), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	marking := func(words string) document.TLP {
		t.Helper()
		hits := decode[Hits](b, b.get("/api/reports?q="+words))
		if hits.Total != 1 {
			t.Fatalf("%d reports have %q", hits.Total, words)
		}
		return hits.Reports[0].TLP
	}

	const side = "\ufeff" + `{"tlp": "amber", "title": "Given title"}`
	job := b.await(b.form(http.StatusAccepted, "", "a.md.meta.json", side, "a.md", note("Aphid", "a")))
	if job.Title != "Given title" || marking("aphid") != document.TLPAmber {
		t.Errorf("with a side file: %+v", job)
	}
	if status := b.get("/api/uploads/" + job.ID + "?max-tlp=green"); strings.Contains(status, job.Title) {
		t.Errorf("the title is told beyond the limit: %s", status)
	}
	b.form(http.StatusBadRequest, "", "a.md.meta.json", side)
	b.form(http.StatusBadRequest, "", "a.md", "words", "b.md.meta.json", side)
	b.do(http.StatusBadRequest, "POST /api/uploads?name=a.md.meta.json", side)
	b.form(http.StatusBadRequest, "tlp=gren", "a.md", "words")
	if b.await(b.form(http.StatusAccepted, "tlp=amber+strict", "b.md", note("Beetle", "b"))); marking("beetle") != document.TLPAmberStrict {
		t.Error("the marking of the upload is not applied")
	}

	rows := `{"text": "The cicada implant calls home.", "tlp": "red"}` + "\nnot a row\n" + `{"text": "The damselfly implant sleeps."}`
	job = b.await(b.form(http.StatusAccepted, "", "rows.jsonl", rows, "rows.jsonl.meta.json", `{"tlp": "green"}`))
	if job.Statuses[store.Added] != 2 || job.Failed != 1 || !strings.HasPrefix(job.Errors[0], "rows.jsonl:2: ") ||
		marking("cicada") != document.TLPRed || marking("damselfly") != document.TLPGreen {
		t.Errorf("JSON Lines: %+v", job)
	}

	b.upload("mail.eml", "From: a@sender.example\r\nSubject: TLP:RED warning\r\nMIME-Version: 1.0\r\nContent-Type: text/plain\r\n"+
		"Content-Transfer-Encoding: base64\r\n\r\n"+base64.StdEncoding.EncodeToString([]byte("The earwig implant is back.")))
	if b.upload("TLP:AMBER flea.txt", "The flea implant jumps."); marking("earwig") != document.TLPRed || marking("jumps") != document.TLPAmber {
		t.Error("a mail, or a file's name, lost its marking")
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("uploads left %v", left)
	}
}

func TestALaterVersionNamesTheEarlierOne(t *testing.T) {
	b := newBench(t, Config{})
	first, second := b.upload("moth.md", note("Moth", "a", "b")), b.upload("moth.md", note("Moth", "a", "b", "c"))
	if second.Status != store.Replaced || second.Replaces != "Moth" || !strings.Contains(b.get("/reports/"+second.Report), "It supersedes 1 earlier version") {
		t.Fatalf("%+v", second)
	}
	path := "/api/reports/" + second.Report + "/versions"
	if versions := decode[struct{ Versions []store.Version }](b, b.get(path)).Versions; len(versions) != 1 || versions[0].ID != first.Report {
		t.Fatalf("versions: %+v", versions)
	}
	b.do(http.StatusNotFound, "POST "+path+"/"+second.Report+"/restore", "")
	b.do(http.StatusOK, "POST "+path+"/"+first.Report+"/restore", "")
	if hits := decode[Hits](b, b.get("/api/reports")); hits.Total != 2 {
		t.Errorf("%d reports after the restore", hits.Total)
	}
}
