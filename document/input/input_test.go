package input

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/document"
)

func TestInputsFromAServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/post" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=koi8-r")
		fmt.Fprint(w, "<p>\xc4\xc1</p>")
	}))
	defer server.Close()
	inputs := slices.Collect(All([]string{server.URL + "/post", server.URL + "/gone"}, Options{Client: server.Client()}))
	if d, err := inputs[0].Read(t.Context()); err != nil || d.Text != "да\n" || d.URL != server.URL+"/post" {
		t.Error(d, err)
	}
	if _, err := inputs[1].Read(t.Context()); err == nil || !strings.Contains(err.Error(), "404") {
		t.Error(err)
	}
	for in := range All([]string{server.URL + "/post"}, Options{}) {
		if _, err := in.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "offline") {
			t.Errorf("without a client: %v", err)
		}
	}
}

func TestMapKeepsOrder(t *testing.T) {
	var rows strings.Builder
	for i := range 50 {
		fmt.Fprintf(&rows, "{\"text\": \"%d\"}\n", i)
	}
	second, failure := make(chan struct{}), errors.New("no")
	i := 0
	for text, err := range Map(t.Context(), All([]string{"-"}, Options{Stdin: strings.NewReader(rows.String())}), 4,
		func(_ context.Context, _ string, d *document.Document) (string, error) {
			switch d.Text {
			case "0\n":
				<-second
			case "1\n":
				close(second)
				return d.Text, failure
			}
			return d.Text, nil
		}) {
		if text != fmt.Sprintln(i) || errors.Is(err, failure) != (i == 1) {
			t.Errorf("result %d is %q, %v", i, text, err)
		}
		i++
	}
	if i != 50 {
		t.Errorf("%d results", i)
	}
}

func TestCredentialsOpenTheURLAndGoNoFurther(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "A private post.")
	}))
	defer server.Close()
	private := strings.Replace(server.URL, "//", "//me:hunter2@", 1)
	inputs := slices.Collect(All([]string{private + "/post", private + "/%zz"}, Options{Client: server.Client()}))
	if d, err := inputs[0].Read(t.Context()); err != nil || inputs[0].Source != server.URL+"/post" || d.URL != inputs[0].Source {
		t.Error(inputs[0].Source, d, err)
	}
	if _, err := inputs[1].Read(t.Context()); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}
