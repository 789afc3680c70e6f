package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)licen[cs]e|^(copying|copyright|notice|patents)`)

// licences returns the licence files of all that is linked into the binary: for
// each package, those in its folder and in the folders above it in its module.
func (p platform) licences(ctx context.Context) (files, error) {
	goRoot, err := p.goTool(ctx, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	list, err := p.goTool(ctx, "list", "-deps", "-json=Dir,Module", "./cmd/ctimill")
	if err != nil {
		return nil, err
	}
	type module struct{ Path, Version, Dir string }
	all, seen := files{}, map[string]bool{}
	for packages := json.NewDecoder(bytes.NewReader(list)); packages.More(); {
		pkg := struct {
			Dir    string
			Module module
		}{Module: module{Path: "go", Dir: string(goRoot)}} // the standard library has no module
		if err := packages.Decode(&pkg); err != nil {
			return nil, err
		}
		m := pkg.Module
		home := strings.TrimSuffix("licenses/"+m.Path+"@"+m.Version, "@")
		inside, err := filepath.Rel(m.Dir, pkg.Dir)
		if err != nil {
			return nil, err
		}
		for dir := filepath.ToSlash(inside); !seen[path.Join(home, dir)]; dir = path.Dir(dir) {
			seen[path.Join(home, dir)] = true
			before := len(all)
			if err := all.addLicences(home, m.Dir, dir); err != nil {
				return nil, err
			}
			if dir == "." && len(all) == before {
				return nil, fmt.Errorf("%s has no licence file in %s", m.Path, m.Dir)
			}
		}
	}
	return all, nil
}

// addLicences adds the licence files, and folders of them, in one folder of a module.
func (f files) addLicences(home, root, dir string) error {
	list, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return err
	}
	var patterns []string
	for _, entry := range list {
		switch name := entry.Name(); {
		case !licenceName.MatchString(name) || path.Ext(name) == ".go":
		case entry.IsDir():
			patterns = append(patterns, path.Join(dir, name, "*"))
		default:
			patterns = append(patterns, path.Join(dir, name))
		}
	}
	return f.addMatches(home, root, patterns...)
}
