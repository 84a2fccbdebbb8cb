package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/providers/internal/sample"
)

// samples returns those to run. In the caller's account it leaves out what they say cannot run there, and logs why.
func (k *subject) samples(t *testing.T) []sample.Sample {
	samples := slices.Clone(k.file.Samples)
	for _, exclusion := range k.file.NotOnAWS {
		assert.NotEmpty(t, exclusion.Reason, "notOnAWS needs its reason")
		for _, text := range exclusion.With {
			assert.Contains(t, fmt.Sprint(k.file.Samples), text, "notOnAWS names what no sample holds")
		}
		if !onAWS() {
			continue
		}
		if len(exclusion.With) == 0 {
			t.Skip("not on AWS: " + exclusion.Reason)
		}
		t.Logf("not on AWS, whatever holds %s: %s", strings.Join(exclusion.With, " or "), exclusion.Reason)
		excluded := func(properties map[string]any) bool {
			return slices.ContainsFunc(exclusion.With, func(text string) bool { return strings.Contains(fmt.Sprint(properties), text) })
		}
		samples = slices.DeleteFunc(samples, func(s sample.Sample) bool { return excluded(s.Create) })
		for i := range samples {
			samples[i].Updates = slices.DeleteFunc(slices.Clone(samples[i].Updates), excluded)
		}
	}
	return samples
}
