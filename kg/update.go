package kg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

// Publishers returns the address of the current release of each source that the
// built-in graph has, by the source's name.
func Publishers() map[string]string {
	const github = "https://raw.githubusercontent.com/"
	addresses := map[string]string{
		"capec":  github + "mitre/cti/master/capec/2.1/stix-capec.json",
		"cwe":    "https://cwe-api.mitre.org/api/v1/cwe/weakness/all",
		"d3fend": "https://d3fend.mitre.org/ontologies/d3fend.ttl",
	}
	// The STIX 2.1 edition, unlike the 2.0 one, states its release.
	for _, d := range []Domain{Enterprise, Mobile, ICS} {
		addresses["attack-"+string(d)] = fmt.Sprintf("%smitre-attack/attack-stix-data/master/%s-attack/%[2]s-attack.json", github, d)
	}
	for _, name := range []string{"threat-actor", "microsoft-activity-group", "ransomware", "rat", "tool"} {
		addresses["misp-"+name] = github + "MISP/misp-galaxy/main/clusters/" + name + ".json"
	}
	return addresses
}

// UpdateOptions control [Graph.Update]. The zero value asks all publishers.
type UpdateOptions struct {
	// Sources are the names, from [Publishers], of those to download; nil means all.
	Sources []string
	// Mirror is the URL of a folder to ask in place of the publishers. Each file
	// in it is named as the last part of its publisher's address.
	Mirror string
	// Client makes the requests; nil means one that gives each ten minutes.
	Client *http.Client
	// Progress, if not nil, is called before each download.
	Progress func(url string)
}

// Update downloads the publishers' current files, and returns a graph with them
// in place of the releases that g has. It fails as a whole if one of them does.
func (g *Graph) Update(ctx context.Context, opts UpdateOptions) (*Graph, error) {
	addresses := Publishers()
	all := slices.Sorted(maps.Keys(addresses))
	names := opts.Sources
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		if addresses[name] == "" {
			return nil, fmt.Errorf("unknown source %q: use %s", name, strings.Join(all, ", "))
		}
	}
	sources := g.Sources()
	for _, name := range names {
		address := addresses[name]
		if opts.Mirror != "" {
			var err error
			if address, err = url.JoinPath(opts.Mirror, path.Base(address)); err != nil {
				return nil, err
			}
		}
		s, err := download(ctx, name, address, opts)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		sources = append(sources, s)
	}
	return New(sources...), nil
}

func download(ctx context.Context, name, address string, opts UpdateOptions) (Source, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Source{}, err
	}
	shown := req.URL.Redacted()
	if opts.Progress != nil {
		opts.Progress(shown)
	}
	resp, err := cmp.Or(opts.Client, &http.Client{Timeout: 10 * time.Minute}).Do(req)
	if err != nil {
		return Source{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return Source{}, fmt.Errorf("%s: %s", shown, resp.Status)
	}
	sources, err := Read(shown, resp.Body)
	if err != nil {
		return Source{}, err
	}
	if len(sources) != 1 || sources[0].Name != name {
		return Source{}, fmt.Errorf("%s: the answer is another kind of file", shown)
	}
	return sources[0], nil
}
