// Package neo4j writes the graph of the GCO paper to a Neo4j database, or to a
// file for cypher-shell, and correlates the reports that a database holds.
//
// Every node that it writes has the label Ctimill, and it changes no other.
package neo4j

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	bolt "github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/config"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/notifications"
)

// Config says where a database is.
type Config struct {
	URI      string // such as neo4j+s://graph.example.org
	Username string // default "neo4j"
	Password string // none for a server without authentication
	Database string // default the user's home database
}

// A Database is a connection to Neo4j 5.26 or later. It is not safe for
// concurrent use, but any number of them can write to one database.
type Database struct {
	address string
	driver  bolt.DriverWithContext
	session bolt.SessionWithContext
}

var schemes = []string{"neo4j", "neo4j+s", "neo4j+ssc", "bolt", "bolt+s", "bolt+ssc"}

// Connect connects to a database and checks that it can be used.
func Connect(ctx context.Context, c Config) (*Database, error) {
	// No message quotes the URI before it is known to hold no password.
	if strings.Contains(c.URI, "@") {
		return nil, errors.New("the address of Neo4j holds credentials: put them in NEO4J_USERNAME and NEO4J_PASSWORD")
	}
	u, err := url.Parse(strings.TrimSpace(c.URI))
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" {
		return nil, errors.New("the address of Neo4j must look like neo4j://HOST:7687, or neo4j+s://HOST for TLS")
	}
	auth := bolt.NoAuth()
	if c.Password != "" {
		auth = bolt.BasicAuth(cmp.Or(c.Username, "neo4j"), c.Password, "")
	}
	d := &Database{address: u.Scheme + "://" + u.Host}
	d.driver, err = bolt.NewDriverWithContext(u.String(), auth, func(c *config.Config) {
		c.TelemetryDisabled = true
		c.NotificationsMinSeverity = notifications.DisabledLevel
	})
	if err != nil {
		return nil, d.explain(err)
	}
	d.session = d.driver.NewSession(ctx, bolt.SessionConfig{DatabaseName: c.Database})
	if err := d.check(ctx); err != nil {
		d.Close(ctx)
		return nil, err
	}
	return d, nil
}

// greeting is how long a server may take to answer a new connection.
const greeting = 20 * time.Second

// check fails at once where the driver would retry for half a minute.
func (d *Database) check(ctx context.Context) error {
	hello, cancel := context.WithTimeout(ctx, greeting)
	defer cancel()
	if err := d.driver.VerifyConnectivity(hello); err != nil {
		return d.explain(err)
	}
	var release string
	err := d.read(ctx, "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]",
		func(row []any) error { release, _ = row[0].(string); return nil })
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(release, "%d.%d", &major, &minor); err == nil && (major < 5 || major == 5 && minor < 26) {
		return fmt.Errorf("the server at %s is Neo4j %s, and ctimill needs 5.26 or later", d.address, release)
	}
	_, err = d.state(ctx)
	return err
}

// Close ends the connection. What was written is written, so it cannot fail.
func (d *Database) Close(ctx context.Context) {
	_ = d.session.Close(ctx)
	_ = d.driver.Close(ctx)
}

// explain says what an error of the driver means for the user.
func (d *Database) explain(err error) error {
	server, _ := errors.AsType[*bolt.Neo4jError](err)
	switch {
	case err == nil:
		return nil
	case server != nil && (server.Code == "Neo.ClientError.Security.Unauthorized" || server.Code == "Neo.ClientError.Security.AuthenticationRateLimit"):
		return fmt.Errorf("the Neo4j server at %s refuses the user name or password: check NEO4J_USERNAME and NEO4J_PASSWORD", d.address)
	case server != nil:
		return fmt.Errorf("the Neo4j server at %s answered: %w", d.address, server)
	}
	return fmt.Errorf("cannot reach Neo4j at %s: %w", d.address, err)
}

// run runs a statement as a transaction and returns its rows. The driver
// repeats it after a failure that may pass.
func (d *Database) run(ctx context.Context, s statement) ([]*bolt.Record, error) {
	rows, err := bolt.ExecuteWrite(ctx, d.session, s.collect(ctx))
	return rows, d.explain(err)
}

// prepare makes the schema. IF NOT EXISTS fails when another machine makes the
// same rule at that moment; asked again, the server finds it.
func (d *Database) prepare(ctx context.Context) error {
	for _, s := range schema {
		_, err := d.run(ctx, s)
		if server, ok := errors.AsType[*bolt.Neo4jError](err); ok && strings.HasSuffix(server.Code, "AlreadyExists") {
			_, err = d.run(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s statement) collect(ctx context.Context) bolt.ManagedTransactionWorkT[[]*bolt.Record] {
	return func(tx bolt.ManagedTransaction) ([]*bolt.Record, error) {
		result, err := tx.Run(ctx, s.text, s.parameters)
		return bolt.CollectWithContext(ctx, result, err)
	}
}

// read calls f on each row of a query.
func (d *Database) read(ctx context.Context, query string, f func(row []any) error) error {
	rows, err := bolt.ExecuteRead(ctx, d.session, statement{text: query}.collect(ctx))
	for _, row := range rows {
		if err := f(row.Values); err != nil {
			return err
		}
	}
	return d.explain(err)
}

// A state is what the graph records of itself.
type state struct {
	revision int64  // counts the changes to reports and to the settings
	settings string // of correlation
	linked   int64  // the revision that the events and groups are those of
}

func (d *Database) state(ctx context.Context) (s state, err error) {
	err = d.read(ctx, "MATCH (s:Ctimill {key: 'state'}) RETURN s.format, s.revision, s.settings, s.linked", func(row []any) error {
		if found := as[int64](row[0]); found > format {
			return fmt.Errorf("the graph at %s was written by a newer ctimill: its format is %d, and this one knows up to %d", d.address, found, format)
		}
		s = state{as[int64](row[1]), as[string](row[2]), as[int64](row[3])}
		return nil
	})
	return s, err
}

// as returns a value of a row, or the zero T for null.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}
