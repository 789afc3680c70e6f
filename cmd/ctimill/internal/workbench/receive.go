package workbench

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/document/input"
	"github.com/ctimill/ctimill/store"
)

// accept takes a file as the body of a request, or a form with the file, its
// side file and its password. It puts them into a private folder, from which
// they are read just as the command reads them.
func (u *uploads) accept(r *http.Request) (_ any, err error) {
	tooLarge := refusal(http.StatusRequestEntityTooLarge, "the file is larger than %d MiB, the most that this workbench takes", u.config.MaxUpload>>20)
	switch {
	case u.config.Store.ReadOnly():
		return nil, store.ErrReadOnly
	case r.ContentLength > u.config.MaxUpload:
		return nil, tooLarge
	}
	job := upload{ID: rand.Text(), State: "waiting", gate: gateOf(r)}
	if job.options.TLP, err = document.ParseTLP(strings.ReplaceAll(r.URL.Query().Get("tlp"), " ", "+")); err != nil {
		return nil, invalid("tlp: %w", err)
	}
	select {
	case u.slots <- struct{}{}:
	default:
		return nil, refusal(http.StatusTooManyRequests, "%d uploads are under way: try again when one is done", uploadsAtOnce)
	}
	r.Body = http.MaxBytesReader(nil, r.Body, u.config.MaxUpload)
	if job.folder, err = os.MkdirTemp("", "ctimill-upload-"); err == nil {
		err = job.receive(r)
	}
	if err != nil {
		<-u.slots
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			err = tooLarge
		}
		return nil, errors.Join(err, os.RemoveAll(job.folder))
	}
	u.record(job)
	u.queue <- job
	return job, nil
}

func (job *upload) receive(r *http.Request) (err error) {
	names := []string{baseName(r.URL.Query().Get("name"))}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		names, err = job.receiveForm(r)
	} else {
		err = job.save(names[0], r.Body)
	}
	slices.Sort(names)
	switch {
	case err != nil:
		return err
	case len(names) == 1 && strings.HasSuffix(names[0], input.SidecarSuffix):
		return invalid("a side file is no report: send it together with %s", strings.TrimSuffix(names[0], input.SidecarSuffix))
	case len(names) == 1 || len(names) == 2 && names[1] == names[0]+input.SidecarSuffix:
		job.Name, job.file = names[0], onDisk(names[0])
		return nil
	}
	return errNotOneFile
}

var errNotOneFile = invalid("a form holds one file, and perhaps its side file, NAME" + input.SidecarSuffix)

// receiveForm returns the names of the files.
func (job *upload) receiveForm(r *http.Request) (names []string, err error) {
	form, err := r.MultipartReader()
	if err != nil {
		return nil, invalid("reading the form: %w", err)
	}
	for {
		part, err := form.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped one is that of a form cut short
			return names, nil
		case err != nil:
			return nil, invalid("reading the form: %w", err)
		case part.FileName() != "" && len(names) == 2:
			return nil, errNotOneFile
		case part.FileName() != "":
			names = append(names, baseName(part.FileName()))
			err = job.save(names[len(names)-1], part)
		case part.FormName() == "password":
			var password []byte
			password, err = io.ReadAll(io.LimitReader(part, 1<<10))
			job.options.Password = string(password)
		default:
			err = invalid("unknown field %q: a form holds files and a password", part.FormName())
		}
		if err != nil {
			return nil, err
		}
	}
}

func (job *upload) save(name string, content io.Reader) error {
	if !filepath.IsLocal(onDisk(name)) || len(name) > 255 {
		return invalid("a file cannot have that name")
	}
	file, err := os.OpenFile(filepath.Join(job.folder, onDisk(name)), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

// baseName returns a file's name without its folders, on any system.
func baseName(name string) string {
	return cmp.Or(strings.Trim(path.Base(path.Clean("/"+strings.ReplaceAll(name, `\`, "/"))), "/"), "unnamed")
}

var notInAFileName = regexp.MustCompile(`[\x00-\x1f<>:"|?*]`)

// onDisk returns a name that every system takes. It keeps the words, which can
// hold a marking or a date.
func onDisk(name string) string { return notInAFileName.ReplaceAllString(name, "_") }
