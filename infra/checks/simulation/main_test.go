package simulation

import (
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	// A history holds little and allocates much, so by default the collector takes a third of the time.
	debug.SetGCPercent(500)
	m.Run()
}
