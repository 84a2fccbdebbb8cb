package embedded

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"updraft/infra/sandbox/internal/wire"
	"updraft/infra/sandbox/lambdamem"
)

var functionPath = regexp.MustCompile(`^/[\d-]+/functions/?([^/]*)/?(.*)$`)

var versionNumber = regexp.MustCompile(`^\d+$`)

// function keeps the parts of a function's configuration that kumo drops.
func (a *Account) function(c *wire.Call) *wire.Response {
	m := functionPath.FindStringSubmatch(c.Request.URL.Path)
	if m == nil {
		return a.mapping(c)
	}
	in, name, part, method := decode(c.Body), lambdamem.Name(m[1]), m[2], c.Request.Method
	_, qualifier, _ := strings.Cut(m[1][strings.LastIndex(m[1], name):], ":")
	number := versionNumber.FindString(cmp.Or(c.Request.URL.Query().Get("Qualifier"), qualifier))
	if part == "versions" || number != "" && (part == "" || part == "configuration") {
		return a.functionVersion(c, name, part, number)
	}
	switch part {
	case "concurrency":
		return a.functionSetting(c, name, part, "{}")
	case "provisioned-concurrency":
		return cmp.Or(c.UnsetLambdaSetting(), c.Unsupported(remedy))
	case "recursion-config":
		return a.functionSetting(c, name, part, `{"RecursiveLoop":"Terminate"}`)
	case "runtime-management-config":
		return a.functionSetting(c, name, part, `{"UpdateRuntimeOn":"Auto"}`)
	}
	if name == "" && method == http.MethodPost {
		name = lambdamem.Name(in.text("FunctionName"))
	}
	r, function := a.forward(c), "function "+name
	if !r.OK() || name == "" || part != "" && part != "configuration" && part != "code" {
		return r
	}
	switch {
	case method == http.MethodDelete:
		delete(a.kept, function)
	case method == http.MethodGet && part == "":
		out := decode(r.Body)
		out["Configuration"] = encode(a.overlay(function, out["Configuration"]))
		if concurrency, ok := a.kept[function]["concurrency"]; ok {
			out["Concurrency"] = []byte(concurrency)
		}
		r.Body = encode(out)
	default:
		a.keepFields(function, in, "Description", "Environment", "Architectures", "TracingConfig", "EphemeralStorage", "LoggingConfig",
			"DeadLetterConfig", "VpcConfig", "KMSKeyArn", "FileSystemConfigs", "SnapStart")
		var arns []string
		if err := json.Unmarshal(in["Layers"], &arns); err == nil {
			layers := make([]object, len(arns))
			for i, arn := range arns {
				layers[i] = object{"Arn": encode(arn)}
			}
			a.keepField(function, "Layers", layers)
		}
		r.Body = encode(a.overlay(function, r.Body))
	}
	return r
}

// functionSetting keeps a setting whose GET returns the document of its PUT.
func (a *Account) functionSetting(c *wire.Call, name, setting, unset string) *wire.Response {
	if r := a.forward(wire.New(c.Request.Context(), "lambda", http.MethodGet, "/2015-03-31/functions/"+url.PathEscape(name), nil)); !r.OK() {
		return r
	}
	function := "function " + name
	switch c.Request.Method {
	case http.MethodPut:
		a.keep(function, setting, string(encode(decode(c.Body))))
	case http.MethodDelete:
		delete(a.kept[function], setting)
		return wire.Empty(http.StatusNoContent)
	}
	return wire.JSON(json.RawMessage(cmp.Or(a.kept[function][setting], unset)))
}
