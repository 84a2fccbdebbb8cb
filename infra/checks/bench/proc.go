package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// This file reads Linux's /proc. Elsewhere its figures are left out.

func loadAverage() string {
	text, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return "unknown"
	}
	minute, _, _ := strings.Cut(string(text), " ")
	return minute
}

// peakMemory gives a running process's name, and the most bytes that it has had resident. The figure that wait
// gives would not do: it starts from the parent's.
func peakMemory(pid string) (name string, peak int64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status") // the process may have ended
	for line := range strings.Lines(string(status)) {
		_, _ = fmt.Sscanf(line, "Name: %s", &name) // each matches one line at most
		_, _ = fmt.Sscanf(line, "VmHWM: %d", &peak)
	}
	return name, peak << 10
}

// children lists the processes that this one has started.
func children() (pids []string) {
	lists, _ := filepath.Glob("/proc/self/task/*/children") // only a malformed pattern fails
	for _, path := range lists {
		text, _ := os.ReadFile(path) // the thread may have ended
		pids = append(pids, strings.Fields(string(text))...)
	}
	return pids
}

// poll calls look again and again, until stop returns.
func poll(look func()) (stop func()) {
	stopping := make(chan struct{})
	go func() {
		for {
			look()
			select {
			case <-stopping:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	return func() { stopping <- struct{}{} }
}
