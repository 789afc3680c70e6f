package collect

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"go.yaml.in/yaml/v3"
)

// Starter is a sources file of well-known feeds.
//
//go:embed starter.yaml
var Starter string

// A Source is a place that lists articles.
type Source struct {
	// URL is that of a feed, a sitemap, an index page, or a page that names its feed.
	URL  string `yaml:"url"`
	Name string `yaml:"name"` // of the publisher
	Type string `yaml:"type"` // company, team, individual or forum
	// Links and Next are CSS selectors for an index page: of its links to
	// articles, and of its link to the next page.
	Links string `yaml:"links"`
	Next  string `yaml:"next"`
	// Match is a regular expression that an article's address must contain.
	Match string `yaml:"match"`
}

// A source is a checked [Source].
type source struct {
	Source
	root        *url.URL // without the user and password
	user        *url.Userinfo
	id          string
	links, next cascadia.Selector
	match       *regexp.Regexp
}

func (s Source) compile() (*source, error) {
	u, err := url.Parse(strings.TrimSpace(s.URL))
	if err != nil || !isWeb(u) {
		return nil, errors.New("the url must start with http:// or https:// and a host")
	}
	c := &source{Source: s, root: u, user: u.User}
	u.User, u.Fragment = nil, ""
	c.id = shortHash(u.String(), s.Links, s.Next, s.Match)
	c.Type = strings.ToLower(s.Type)
	switch {
	case !slices.Contains([]string{"", "company", "team", "individual", "forum"}, c.Type):
		return nil, fmt.Errorf("the type %q is not company, team, individual or forum", s.Type)
	case s.Next != "" && s.Links == "":
		return nil, errors.New("next needs links")
	}
	if s.Links != "" {
		if c.links, err = cascadia.Compile(s.Links); err != nil {
			return nil, fmt.Errorf("links: %w", err)
		}
		if c.next, err = cascadia.Compile(cmp.Or(s.Next, "[rel~=next]")); err != nil {
			return nil, fmt.Errorf("next: %w", err)
		}
	}
	if c.match, err = regexp.Compile(s.Match); err != nil {
		return nil, fmt.Errorf("match: %w", err)
	}
	return c, nil
}

// ReadSources returns the sources that names stand for. A name is a source's
// address, or a file of sources in YAML or OPML.
func ReadSources(names ...string) ([]Source, error) {
	var all []Source
	for _, name := range names {
		if strings.Contains(name, "://") {
			all = append(all, Source{URL: name})
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		sources, err := parseSources(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, sources...)
	}
	return all, nil
}

func parseSources(data []byte) (sources []Source, err error) {
	if data, err = asUTF8(data, ""); err != nil {
		return nil, err
	}
	switch first, _, _ := strings.Cut(comments.ReplaceAllString(string(data), ""), ":"); strings.ToLower(strings.TrimSpace(first)) {
	case "http", "https":
		for _, address := range strings.Fields(comments.ReplaceAllString(string(data), "")) {
			sources = append(sources, Source{URL: address})
		}
	default:
		if bytes.HasPrefix(data, []byte("<")) {
			sources, err = parseOPML(data)
			break
		}
		decoder := yaml.NewDecoder(bytes.NewReader(data))
		decoder.KnownFields(true)
		if err = decoder.Decode(&sources); err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf(`not a list of sources, each with "- url:" and perhaps name, type, links, next and match: %w`, err)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(sources) == 0 {
		return nil, errors.New("lists no sources")
	}
	return sources, nil
}

var comments = regexp.MustCompile(`(?m)(^|\s)#.*`)

func parseOPML(data []byte) (sources []Source, err error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict = false
	for {
		token, err := decoder.Token()
		if err != nil {
			return sources, err
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		attributes := make(map[string]string)
		for _, a := range element.Attr {
			attributes[strings.ToLower(a.Name.Local)] = a.Value
		}
		if address := attributes["xmlurl"]; address != "" {
			sources = append(sources, Source{URL: address, Name: cmp.Or(attributes["title"], attributes["text"])})
		}
	}
}
