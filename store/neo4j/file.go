package neo4j

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/store"
)

// header starts a file. Cypher has no way to raise an error, so the statement
// asks a newer graph for an impossible date.
var header = fmt.Sprintf(`// Written by ctimill for Neo4j 5.26 or later. Load it with: cypher-shell --file FILE
MATCH (state:Ctimill {key: 'state'}) WHERE state.format > %d
RETURN date('this graph is from a newer ctimill, of format ' + state.format);
`, format)

// WriteCypher writes the selected reports, with their events and groups, as
// statements for cypher-shell. They are those of [Database.Sync]: a file can be
// loaded twice, and takes out the reports that the store has removed, or has
// marked stricter than the limit.
func WriteCypher(ctx context.Context, w io.Writer, s *store.Store, q store.Query, opts Options) (Counts, error) {
	q, withheld, err := opts.shared(ctx, s, q)
	if err != nil {
		return Counts{}, err
	}
	counts := Counts{Withheld: withheld}
	var removed []string
	for w, err := range s.Withdrawals(ctx, q.MaxTLP, time.Time{}) {
		if err != nil {
			return counts, err
		}
		if w.Key == "" {
			removed = append(removed, w.Report)
		}
	}
	counts.Removed = len(removed)
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	emit := func(statements ...statement) {
		for _, s := range statements {
			_, _ = out.WriteString(s.script())
		}
	}
	_, _ = out.WriteString(header)
	emit(slices.Concat(schema, withdrawals(s.ID(), removed))...)

	var ids []string
	b, batches := opts.newBatch(s), 0
	for review, err := range s.Reviews(ctx, q) {
		if err != nil {
			return counts, err
		}
		ids = append(ids, review.Summary.ID)
		if b.add(review.Summary, review.Report); b.full() {
			emit(b.take())
			batches++
		}
	}
	counts.Written = len(ids)
	emit(b.take())
	emit(slices.Repeat([]statement{settle(batchSize)}, batches)...)
	emit(settle(math.MaxInt32), write(sweepBody, nil))

	result := new(correlate.Result)
	if len(ids) > 0 {
		if result, err = s.Correlate(ctx, store.Query{Reports: ids, MaxTLP: q.MaxTLP}, opts.Correlate); err != nil {
			return counts, err
		}
	}
	for _, kind := range clusterKinds {
		for _, rows := range clusterBatches(kind.of(result)) {
			emit(change(kind.body, object{"clusters": rows}))
		}
		emit(change("MATCH (c:Ctimill:"+kind.label+") WHERE NOT EXISTS { "+kind.members+" } DETACH DELETE c", nil))
	}
	return counts, out.Flush()
}

// script returns the statement for cypher-shell. The parameters stay parameters:
// as literals in the text, a batch takes the server minutes to plan.
func (s statement) script() string {
	var b strings.Builder
	if len(s.parameters) > 0 {
		b.WriteString(":param ")
		literal(&b, s.parameters)
		b.WriteString("\n")
	}
	return b.String() + s.text + ";\n"
}

// literal writes a value as Cypher, on one line. The keys of maps are our own words.
func literal(b *strings.Builder, value any) {
	switch v := value.(type) {
	case nil:
		b.WriteString("null")
	case bool, int:
		fmt.Fprint(b, v)
	case float64:
		b.WriteString(strings.Replace(strconv.FormatFloat(v, 'e', -1, 64), "+", "", 1))
	case string:
		quote(b, v)
	case []string:
		list(b, v)
	case []object:
		list(b, v)
	case object:
		b.WriteByte('{')
		for i, key := range slices.Sorted(maps.Keys(v)) {
			if i > 0 {
				b.WriteString(", ")
			}
			b.WriteString(key + ": ")
			literal(b, v[key])
		}
		b.WriteByte('}')
	default:
		panic(fmt.Sprintf("neo4j: no literal for a %T", v))
	}
}

func list[T any](b *strings.Builder, values []T) {
	b.WriteByte('[')
	for i, v := range values {
		if i > 0 {
			b.WriteString(", ")
		}
		literal(b, v)
	}
	b.WriteByte(']')
}

// quote writes a string in printable ASCII, so that neither the shell's
// encoding nor a terminal can change it. Cypher resolves \uXXXX before it looks
// for the end of a string, so quotes and backslashes need their own escapes.
func quote(b *strings.Builder, s string) {
	b.WriteByte('\'')
	for _, unit := range utf16.Encode([]rune(s)) {
		switch {
		case unit == '\'' || unit == '\\':
			b.WriteByte('\\')
			b.WriteByte(byte(unit))
		case unit == 0: // Cypher has no escape for it
			b.WriteString(`\uFFFD`)
		case unit < ' ' || unit > '~':
			fmt.Fprintf(b, `\u%04X`, unit)
		default:
			b.WriteByte(byte(unit))
		}
	}
	b.WriteByte('\'')
}
