// Package neo4jtest lends tests the server that .ci/neo4j/with starts.
package neo4jtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	bolt "github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/ctimill/ctimill/internal/testenv"
)

// A Server is a Neo4j server that one test has to itself. Its user is "neo4j".
type Server struct {
	URI, Password string
	jars          string
	tb            testing.TB
	driver        bolt.DriverWithContext
}

// New waits until no other test uses the server, and empties it.
func New(tb testing.TB) *Server {
	tb.Helper()
	const what = "a Neo4j server to wipe, as .ci/neo4j/with starts it"
	s := &Server{
		URI: testenv.Env(tb, "CTIMILL_TEST_NEO4J", what), Password: testenv.Env(tb, "CTIMILL_TEST_NEO4J_PASSWORD", what),
		jars: testenv.Env(tb, "CTIMILL_TEST_NEO4J_JARS", what), tb: tb,
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(s.jars, fmt.Sprintf("%x.lock", s.URI))).Lock()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(unlock)
	if s.driver, err = bolt.NewDriverWithContext(s.URI, bolt.BasicAuth("neo4j", s.Password, "")); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = s.driver.Close(context.Background()) })
	s.Wipe()
	return s
}

// Wipe deletes every node.
func (s *Server) Wipe() {
	s.tb.Helper()
	s.Query("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 20000 ROWS")
	s.Query("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 20000 ROWS")
}

// Query runs a statement and returns its rows.
func (s *Server) Query(text string) (rows [][]any) {
	s.tb.Helper()
	ctx := s.tb.Context()
	session := s.driver.NewSession(ctx, bolt.SessionConfig{})
	defer session.Close(ctx)
	result, err := session.Run(ctx, text, nil)
	records, err := bolt.CollectWithContext(ctx, result, err)
	if err != nil {
		s.tb.Fatalf("%v in:\n%s", err, text)
	}
	for _, record := range records {
		rows = append(rows, record.Values)
	}
	return rows
}

// Shell runs a file through cypher-shell and returns what that printed.
func (s *Server) Shell(path string) (string, error) {
	s.tb.Helper()
	cmd := exec.CommandContext(s.tb.Context(), testenv.Program(s.tb, "java"), "-XX:TieredStopAtLevel=1",
		"-cp", filepath.Join(s.jars, "*"), "org.neo4j.shell.Main", "--address", s.URI, "--file", path)
	cmd.Env = append(os.Environ(), "NEO4J_USERNAME=neo4j", "NEO4J_PASSWORD="+s.Password)
	out, err := cmd.CombinedOutput()
	return string(out), err
}
