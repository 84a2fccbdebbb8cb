package kit

import (
	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/providers"
)

// Differences is the drift that the declaration would report if its Read gave actual, for judging it by a recording.
func (e Entry) Differences(declared, actual providers.Properties) []providers.Difference {
	o := &Operation{Request: &providers.Request{}, def: e.define(aws.Config{})}
	o.declared, _ = o.def.shape.normalizeObject(declared)
	actual, _ = o.def.shape.normalizeObject(actual)
	return o.differences(o.trimObserved(actual))
}
