// Package simulation runs the real handlers and the real definition on virtual time, against a small account
// in memory, while things fail. All of a history follows from its seed, so a failure can be replayed.
// docs/reliability.md says what is promised and what these tests cover.
package simulation
