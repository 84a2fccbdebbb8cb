package assembly

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnIDThatSeveralConstructsHaveGetsNoPath(t *testing.T) {
	var s Stack
	s.noteConstruct("Jobs", "/Shop/Jobs/Resource")
	s.noteConstruct("Jobs", "/Shop/Jobs/Resource")
	for _, nested := range []string{"A", "B", "C"} {
		s.noteConstruct("Role", "/Shop/"+nested+"/Role/Resource")
	}
	assert.Equal(t, map[string]string{"Jobs": "Shop/Jobs/Resource", "Role": ""}, s.Constructs)
}
