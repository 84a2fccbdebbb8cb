package embedded

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"

	"updraft/infra/sandbox/internal/wire"
)

var (
	mappingPath     = regexp.MustCompile(`^/[\d-]+/event-source-mappings/?([^/]*)$`)
	mappingTagsPath = regexp.MustCompile(`^/[\d-]+/tags/arn:.*:event-source-mapping:(.+)$`)
)

// mapping keeps the tags and settings of an event source mapping, which kumo drops. Other calls pass through.
func (a *Account) mapping(c *wire.Call) *wire.Response {
	if m := mappingTagsPath.FindStringSubmatch(c.Request.URL.Path); m != nil {
		return a.mappingTags(c, m[1])
	}
	r, m := a.forward(c), mappingPath.FindStringSubmatch(c.Request.URL.Path)
	if m == nil || !r.OK() {
		return r
	}
	switch id := cmp.Or(m[1], decode(r.Body).text("UUID")); {
	case id == "": // a listing
	case c.Request.Method == http.MethodDelete:
		delete(a.kept, "mapping "+id)
		delete(a.kept, "tags of mapping "+id)
	default:
		a.keepMappingTags(c, id)
		a.keepFields("mapping "+id, decode(c.Body), "BisectBatchOnFunctionError", "DestinationConfig", "FilterCriteria", "FunctionResponseTypes",
			"MaximumBatchingWindowInSeconds", "MaximumRecordAgeInSeconds", "MaximumRetryAttempts", "MetricsConfig", "ParallelizationFactor",
			"ScalingConfig", "StartingPosition", "TumblingWindowInSeconds")
		r.Body = encode(a.overlay("mapping "+id, r.Body))
	}
	return r
}

func (a *Account) mappingTags(c *wire.Call, id string) *wire.Response {
	if r := a.forward(wire.New(c.Request.Context(), "lambda", http.MethodGet, "/2015-03-31/event-source-mappings/"+id, nil)); !r.OK() {
		return r
	}
	if c.Request.Method == http.MethodGet {
		return wire.JSON(struct{ Tags map[string]string }{a.kept["tags of mapping "+id]})
	}
	a.keepMappingTags(c, id)
	for _, key := range c.Request.URL.Query()["tagKeys"] {
		delete(a.kept["tags of mapping "+id], key)
	}
	return wire.Empty(http.StatusNoContent)
}

func (a *Account) keepMappingTags(c *wire.Call, id string) {
	var in struct{ Tags map[string]string }
	_ = json.Unmarshal(c.Body, &in) // a call with no body sets none
	for key, value := range in.Tags {
		a.keep("tags of mapping "+id, key, value)
	}
}
