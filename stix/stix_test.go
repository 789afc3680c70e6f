package stix

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"pgregory.net/rapid"
)

func TestPatterns(t *testing.T) {
	for got, want := range map[Pattern]Pattern{
		URLPattern(`http://a.example/'] OR [x:y = '\`): `[url:value = 'http://a.example/\'] OR [x:y = \'\\']`,
		EmailPattern("a@b.example"):                    `[email-addr:value = 'a@b.example']`,
		IPPattern("192.0.2.1"):                         `[ipv4-addr:value = '192.0.2.1']`,
		IPPattern("192.0.2.0/24"):                      `[ipv4-addr:value ISSUBSET '192.0.2.0/24']`,
		IPPattern("2001:db8::/32"):                     `[ipv6-addr:value ISSUBSET '2001:db8::/32']`,
		HashPattern(MD5, "ab"):                         `[file:hashes.MD5 = 'ab']`,
		HashPattern(SHA256, "ab"):                      `[file:hashes.'SHA-256' = 'ab']`,
		FilePattern("a.exe"):                           `[file:name = 'a.exe']`,
		FilePattern("/a"):                              `[file:name = 'a' AND file:parent_directory_ref.path = '/']`,
		FilePattern(`C:\a`):                            `[file:name = 'a' AND file:parent_directory_ref.path = 'C:\\']`,
		FilePattern("/tmp/.x/"):                        `[directory:path = '/tmp/.x']`,
		RegistryKeyPattern(`hkcu:\Software\X`):         `[windows-registry-key:key = 'HKEY_CURRENT_USER\\Software\\X']`,
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// A reader that follows the grammar gets the value back, and the literal ends
// where the pattern does.
func TestQuoteRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringOf(rapid.RuneFrom([]rune(`'\]a é`))).Draw(t, "value")
		rest := strings.TrimPrefix(string(URLPattern(want)), "[url:value = '")
		var got []byte
		for ; rest[0] != '\''; rest = rest[1:] {
			if rest[0] == '\\' {
				rest = rest[1:]
			}
			got = append(got, rest[0])
		}
		if string(got) != want || rest != "']" {
			t.Fatalf("read %q, followed by %q", got, rest)
		}
	})
}

func TestNewID(t *testing.T) {
	// Receivers merge by id, so this value may never change.
	id := NewID(TypeTool, "a", "bc")
	if id != "tool--3e026142-c00e-43c6-8562-ac18508b1ef7" {
		t.Errorf("id = %s", id)
	}
	if u := uuid.MustParse(id.UUID()); u.Version() != 4 || u.Variant() != uuid.RFC4122 {
		t.Errorf("%s does not have the form of version 4", u)
	}
	if id == NewID(TypeTool, "ab", "c") || id.UUID() == NewID(TypeMalware, "a", "bc").UUID() {
		t.Error("different things share a UUID")
	}
}

func TestVersions(t *testing.T) {
	when := Time(time.Date(2026, 1, 2, 4, 0, 0, 5e6, time.FixedZone("", 3600)))
	malware := &Malware{
		Common: Common{ID: NewID(TypeMalware), Created: when, Modified: when},
		Name:   "Moth", Aliases: []string{"Silk"},
	}
	for version, extra := range map[Version]map[string]any{
		V21: {"spec_version": "2.1", "is_family": false, "aliases": []any{"Silk"}},
		V20: {"labels": []any{"malware"}},
	} {
		data, err := json.Marshal(Bundle{version, []Object{malware}})
		if err != nil {
			t.Fatal(err)
		}
		var got struct{ Objects []map[string]any }
		if err := json.Unmarshal(data, &got); err != nil {
			t.Fatal(err)
		}
		extra["type"], extra["id"], extra["name"] = "malware", string(malware.ID), "Moth"
		extra["created"], extra["modified"] = "2026-01-02T03:00:00.005Z", "2026-01-02T03:00:00.005Z"
		if diff := cmp.Diff([]map[string]any{extra}, got.Objects); diff != "" {
			t.Errorf("STIX %s (-want +got):\n%s", version, diff)
		}
	}
}

func TestEmptyBundleHasNoObjectList(t *testing.T) {
	data, err := json.Marshal(Bundle{})
	if err != nil || bytes.Contains(data, []byte("objects")) {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestWriteRefuses(t *testing.T) {
	tool := &Tool{Common: Common{ID: NewID(TypeTool), Markings: []ID{TLPAmberStrict}}}
	for want, bundle := range map[string]Bundle{
		"is not the id": {V21, []Object{&Malware{Common: tool.Common}}},
		"two objects":   {V21, []Object{tool, tool}},
		"AMBER+STRICT":  {V20, []Object{tool}},
	} {
		var out bytes.Buffer
		if err := bundle.Write(&out); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("want an error with %q and no output; got %v and %q", want, err, &out)
		}
	}
}
