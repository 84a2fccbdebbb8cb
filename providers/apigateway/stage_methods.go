package apigateway

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"updraft/providers/internal/kit"
)

// methodSetting overrides a stage's settings for some methods. Absent throttles are the account's.
type methodSetting struct {
	ResourcePath         string
	HttpMethod           string
	LoggingLevel         string   `default:"OFF"`
	DataTraceEnabled     *bool    `default:"false"`
	MetricsEnabled       *bool    `default:"false"`
	CachingEnabled       *bool    `default:"false"`
	CacheDataEncrypted   *bool    `default:"false"`
	CacheTtlInSeconds    *int32   `default:"300"`
	ThrottlingBurstLimit *int32   `cfn:",computed"`
	ThrottlingRateLimit  *float64 `cfn:",computed"`
}

// path is the setting's place in a patch. The root resource is written as an escaped slash.
func (s methodSetting) path() string {
	resource := cmp.Or(strings.TrimPrefix(cmp.Or(s.ResourcePath, "/*"), "/"), "~1")
	return "/" + resource + "/" + cmp.Or(s.HttpMethod, "*")
}

// methodKey is the same for each spelling of a path, escaped or not.
func methodKey(path string) string { return strings.TrimLeft(strings.ReplaceAll(path, "~1", "/"), "/") }

func (p *stageProperties) methodSettings() map[string]methodSetting {
	return kit.Keyed(p.MethodSettings, func(s methodSetting) string { return methodKey(s.path()) })
}

// methodSettings writes each changed entry anew, since one field of an entry cannot be removed.
func (p *patch) methodSettings(c *stageCall, live map[string]types.MethodSetting) {
	changed, gone := kit.Diff(c, (*stageProperties).methodSettings)
	for _, path := range kit.Keys(live) {
		if _, ok := changed[methodKey(path)]; ok || slices.Contains(gone, methodKey(path)) {
			p.remove("/" + path)
		}
	}
	for _, key := range kit.Keys(changed) {
		s := changed[key]
		for _, field := range []scalar{
			{path: "/logging/loglevel", value: s.LoggingLevel},
			{path: "/logging/dataTrace", value: s.DataTraceEnabled},
			{path: "/metrics/enabled", value: s.MetricsEnabled},
			{path: "/caching/enabled", value: s.CachingEnabled},
			{path: "/caching/dataEncrypted", value: s.CacheDataEncrypted},
			{path: "/caching/ttlInSeconds", value: s.CacheTtlInSeconds},
			{path: "/throttling/burstLimit", value: s.ThrottlingBurstLimit},
			{path: "/throttling/rateLimit", value: s.ThrottlingRateLimit},
		} {
			if field.text() != "" {
				p.replace(s.path()+field.path, field.text())
			}
		}
	}
}

// readMethodSettings returns the declared entries first, in their order and spelling, and then any others.
func readMethodSettings(declared *stageProperties, live map[string]types.MethodSetting) []methodSetting {
	paths := kit.Keyed(kit.Keys(live), methodKey)
	var settings []methodSetting
	read := func(key, resourcePath, httpMethod string) {
		s := kit.To[methodSetting](live[paths[key]])
		s.ResourcePath, s.HttpMethod = resourcePath, httpMethod
		settings = append(settings, s)
		delete(paths, key)
	}
	for _, want := range declared.MethodSettings {
		if key := methodKey(want.path()); paths[key] != "" {
			read(key, want.ResourcePath, want.HttpMethod)
		}
	}
	for _, key := range kit.Keys(paths) {
		httpMethod := kit.After("/")(paths[key])
		read(key, "/"+strings.TrimSuffix(paths[key], "/"+httpMethod), httpMethod)
	}
	return settings
}
