package simulation

import (
	"os"
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	// A history holds little and allocates much, so by default the collector takes a third of the time.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(500)
	}
	m.Run()
}
