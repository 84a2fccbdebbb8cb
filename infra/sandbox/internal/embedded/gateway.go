package embedded

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"updraft/infra/sandbox/internal/wire"
)

var (
	httpAPIPath = regexp.MustCompile(`^/v2/apis/[^/]+$`)
	// restPath matches a REST API, a stage or a deployment, and restList where one is made.
	restPath      = regexp.MustCompile(`^/restapis/[^/]+(/(stages|deployments)/[^/]+)?$`)
	restList      = regexp.MustCompile(`^/restapis(/[^/]+/stages)?$`)
	restTagsPath  = regexp.MustCompile(`^/tags/arn:.*::(/restapis/.+)$`)
	methodSetting = regexp.MustCompile(`^/(.+)/((?:logging|metrics|caching|throttling)/\w+)$`)
)

// gateway takes an API's OpenAPI definition, though it makes no routes of it, and keeps the settings, patches and tags of
// REST APIs and their stages. kumo has none of these.
func (a *Account) gateway(c *wire.Call) *wire.Response {
	path, method := c.Request.URL.Path, c.Request.Method
	tagged := restTagsPath.FindStringSubmatch(path)
	if tagged != nil {
		path = tagged[1]
	}
	get := func() *wire.Response {
		return a.forward(wire.New(c.Request.Context(), c.Service, http.MethodGet, path, nil))
	}
	switch {
	case httpAPIPath.MatchString(path) && method == http.MethodPut:
		return get()
	case restList.MatchString(path) && method == http.MethodPost:
		r, in := a.forward(c), decode(c.Body)
		if r.OK() {
			path += "/" + cmp.Or(in.text("stageName"), decode(r.Body).text("id"))
			delete(a.kept, path)
			a.keepFields(path, in, slices.Collect(maps.Keys(in))...)
			r.Body = encode(a.overlay(path, r.Body))
		}
		return r
	case !restPath.MatchString(path) || tagged == nil && method == http.MethodDelete:
		return a.forward(c)
	}
	r := get()
	if !r.OK() {
		return r
	}
	held := a.overlay(path, r.Body)
	if tagged != nil {
		tags := decode(held["tags"])
		maps.Copy(tags, decode(decode(c.Body)["tags"]))
		for _, key := range c.Request.URL.Query()["tagKeys"] {
			delete(tags, key)
		}
		held["tags"] = encode(tags)
	} else if method == http.MethodPatch {
		for _, operation := range list(decode(c.Body)["patchOperations"]) {
			if !patchGateway(held, operation) {
				return c.Unsupported(remedy)
			}
		}
	}
	a.keepFields(path, held, slices.Collect(maps.Keys(held))...)
	return wire.JSON(a.overlay(path, r.Body))
}

// patchGateway applies one operation to a description, and reports whether it knows how.
func patchGateway(held, operation object) bool {
	path, text := operation.text("path"), operation.text("value")
	names := strings.Split(strings.TrimPrefix(path, "/"), "/")
	if m := methodSetting.FindStringSubmatch(path); m != nil {
		names = []string{"methodSettings", m[1], map[string]string{
			"logging/loglevel": "loggingLevel", "logging/dataTrace": "dataTraceEnabled", "metrics/enabled": "metricsEnabled",
			"throttling/burstLimit": "throttlingBurstLimit", "throttling/rateLimit": "throttlingRateLimit",
			"caching/enabled": "cachingEnabled", "caching/ttlInSeconds": "cacheTtlInSeconds", "caching/dataEncrypted": "cacheDataEncrypted",
		}[m[2]]}
	} else if key := strings.TrimPrefix(path, "/"); decode(held["methodSettings"])[key] != nil {
		names = []string{"methodSettings", key}
	} else if len(names) > 2 || len(names) == 2 && names[0] != "variables" && names[0] != "accessLogSettings" {
		return false
	}
	last, value := names[len(names)-1], encode(text)
	// A patch gives every value as text.
	typed := names[0] == "methodSettings" || len(names) == 1 && slices.Contains([]string{"tracingEnabled", "cacheClusterEnabled", "disableExecuteApiEndpoint", "minimumCompressionSize"}, last)
	if operation.text("op") == "remove" || text == "" {
		value = nil
	} else if typed && json.Valid([]byte(text)) {
		value = json.RawMessage(text)
	}
	if setAt(held, names, value); held[names[0]] == nil {
		held[names[0]] = encode(nil) // It must hide kumo's own.
	}
	return last != ""
}

// setAt sets a value within nested objects, or with nil removes it.
func setAt(o object, names []string, value json.RawMessage) {
	if len(names) > 1 {
		inner := decode(o[names[0]])
		setAt(inner, names[1:], value)
		value = encode(inner)
	}
	if o[names[0]] = value; value == nil {
		delete(o, names[0])
	}
}
