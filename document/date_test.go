package document

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func dateOf(d *Document) string {
	if d.Date.IsZero() {
		return string(d.DateKind)
	}
	return d.Date.Format(time.DateOnly) + " " + string(d.DateKind)
}

func TestDateInText(t *testing.T) {
	t.Setenv("SOURCE_DATE_EPOCH", "1750000000") // June 2025
	for text, want := range map[string]string{
		"March 3rd, 2024":                                        "2024-03-03 published",
		"By A. Writer | 3 Sept. 2024 | 5 mins":                   "2024-09-03 published",
		"Version 1.0, MARCH 2024":                                "2024-03-01 published",
		"Episode 16, August 2014":                                "2014-08-01 published",
		"Date: 2024/03/04":                                       "2024-03-04 published",
		"04.03.2024":                                             "2024-03-04 published",
		"Date: 13/03/2024":                                       "2024-03-13 published",
		"January 2024 – March 2024":                              "2024-03-01 published",
		"May 2023\nPublished: 2 June 2024":                       "2024-06-02 published",
		"Veröffentlicht am 18. März 2024":                        "2024-03-18 published",
		"18. Ma\u0308rz 2024":                                    "2024-03-18 published",
		"Publié le 1er août 2024":                                "2024-08-01 published",
		"Publicado el 5 de mayo de 2024":                         "2024-05-05 published",
		"Опубликовано 7 февраля 2024 г.":                         "2024-02-07 published",
		"公開日：2024年6月21日":                                         "2024-06-21 published",
		"2024년 6월 21일":                                           "2024-06-21 published",
		"Updated: 20 August 2024 | First published: 14 May 2024": "2024-05-14 published",
		"Updated 20 August 2024\n14 May 2024":                    "2024-05-14 published",
		"Mis à jour le 20 août 2024\nPublié le 14 mai 2024":      "2024-05-14 published",
		strings.Repeat("Products and services\n\n", 99) + "By Kim on 5 October 2019": "2019-10-05 published",

		"Last updated: 20 August 2024": "2024-08-20 updated",

		"Date: 03/04/2024": "2024-03-04 mentioned",
		"It came on 3 March 2021, and was last seen in May 2021.":           "2021-05-01 mentioned",
		"It was first seen 2021-03-03. Its certificate expires 2024-03-03.": "2021-03-03 mentioned",
		"It came in May 2019, and the group came back in 2020.":             "2020-12-31 mentioned",
		"It came in May 2019, and now it exploits CVE-2021-1234.":           "2021-12-31 mentioned",
		"It came in May 2019. The compile time says 3 March 2036.":          "2019-05-01 mentioned",

		"It came in May 2019, and the group came back in 2025.":       "",
		"It exploits CVE-2017-11882 on port 2020 of Windows 2012.":    "",
		`It writes to C:\logs\2021-03-03\a.log and waits 2000 hours.`: "",
	} {
		if got := dateOf(FromText("A Quiet Loader\n" + text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestDateInAddress(t *testing.T) {
	for opts, want := range map[Options]string{
		{URL: "https://a.example/2019/10/loader"}:                               "2019-10-01 address",
		{URL: "https://a.example/2019/10/15/loader"}:                            "2019-10-15 address",
		{URL: "https://copy.example/20240101/https://a.example/2019/10/loader"}: "2019-10-01 address",
		{Name: "2021/alert_20191015.txt"}:                                       "2019-10-15 address",
		{URL: "https://a.example/cve-2019-10/20191399"}:                         "2018-05-01 mentioned",
	} {
		d, err := Read(t.Context(), strings.NewReader("The loader was first seen by us in May 2018."), opts)
		if err != nil || dateOf(d) != want {
			t.Errorf("%+v: got %s, %v", opts, dateOf(d), err)
		}
	}
}

func TestDateInAnySpelling(t *testing.T) {
	layouts := []string{"2 January 2006", "Jan 2, 2006", "2006-01-02T15:04:05Z", "02.01.2006", "2-Jan-2006", "2006/1/2", "2006年1月2日", "2006-Jan-02", "Mon, 02 Jan 2006 15:04"}
	rapid.Check(t, func(r *rapid.T) {
		want := time.Date(2000, 1, rapid.IntRange(1, 9000).Draw(r, "day"), 0, 0, 0, 0, time.UTC)
		written := want.Format(rapid.SampledFrom(layouts).Draw(r, "layout"))
		parsed, err := ParseDate(written)
		if d := FromText("A loader\nPublished: " + written); !d.Date.Equal(want) || !parsed.Equal(want) {
			r.Fatalf("%q: %v and %v, %v", written, d.Date, parsed, err)
		}
	})
}

func TestListDatesEachRow(t *testing.T) {
	for _, c := range []struct {
		name, format string
		notes        int
	}{
		{"a.csv", "host,first_seen,last_seen\n%s,2018-01-05,2019-02-01\n%s,2018-01-05,2024-12-30 10:00:00\n", 0},
		{"a.csv", "host;Date added\n%s;01/02/2019\n%s;30/12/2024\n", 0},
		{"a.csv", "host;Last Seen\n%s;2/1/19\n%s;12/30/24\n", 0},
		{"a.csv", "host,lastSeen\n%s,02/01/2019\n%s,2024-12-30\n", 1},
		{"a.csv", "# A feed, hourly\n# \"dateadded\",\"host\"\n1548979200,%s\n1735516800,%s\n", 0},
		{"a.csv", "host,Last seen\n%s,43497\n%s,45656.5\n", 0},
		{"a.json", `[{"host": "%s", "last_seen": "2019-02-01"}, {"host": "%s", "last_seen": "2024-12-30"}]`, 0},
	} {
		d := read(t, c.name, fmt.Sprintf(c.format, "old.example", "new.example"))
		got := fmt.Sprint(lastSeen(d, "old.example"), " ", lastSeen(d, "new.example"), " ", dateOf(d), " ", len(d.Notes))
		if want := fmt.Sprint("2019-02-01 2024-12-30 2024-12-30 last-seen ", c.notes); got != want {
			t.Errorf("%q: got %s %v", c.format, got, d.Notes)
		}
	}
	const report = "# A loader\n\n| Host | %s |\n|---|---|\n| a.example | 2019-02-01 |\n"
	for header, want := range map[string]string{"Last seen": "2019-02-01", "First seen": "0001-01-01", "Registered": "0001-01-01"} {
		if got := lastSeen(read(t, "a.md", fmt.Sprintf(report, header)), "a.example"); got != want {
			t.Errorf("%s in a report: got %s", header, got)
		}
	}
}

func lastSeen(d *Document, value string) string {
	return d.LastSeen(strings.Index(d.Text, value)).Format(time.DateOnly)
}
