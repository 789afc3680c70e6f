package input

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/ctimill/ctimill/document"
)

// credentials matches the user and password of a URL, even of one that does not parse.
var credentials = regexp.MustCompile(`^(\w+://)[^/?#]*@`)

func (o Options) fetch(ctx context.Context, address string) (*document.Document, error) {
	if o.Client == nil {
		return nil, errors.New("not fetched: working offline")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("not a valid URL") // the cause would quote its password
	}
	request.Header.Set("User-Agent", "ctimill")
	response, err := o.Client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // a *url.Error, which repeats the address
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	final := *response.Request.URL
	final.User = nil
	return document.Read(ctx, response.Body, document.Options{
		Name: final.Path, Password: o.Password, URL: final.String(), ContentType: response.Header.Get("Content-Type"),
	})
}
