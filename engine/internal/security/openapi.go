package security

import (
	"encoding/json"
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

var httpMethods = map[string]string{
	"get": "GET", "put": "PUT", "post": "POST", "delete": "DELETE", "options": "OPTIONS", "head": "HEAD", "patch": "PATCH",
	"x-amazon-apigateway-any-method": "ANY",
}

// openOperations finds the operations of an API's OpenAPI document that ask for no authorization.
func openOperations(r Resource) []fact {
	property, isAPI := openAPIProperties[r.Type]
	if !isAPI {
		return nil
	}
	document := value.Map(asMap(r.Properties[property]))
	if text, is := r.Properties[property].(string); is && json.Unmarshal([]byte(text), &document) != nil {
		return nil
	}
	schemes := asMap(document["securityDefinitions"])
	if schemes == nil {
		schemes = asMap(asMap(document["components"])["securitySchemes"])
	}
	var facts []fact
	paths := asMap(document["paths"])
	for _, path := range sortedKeys(paths) {
		operations := asMap(paths[path])
		for _, key := range sortedKeys(operations) {
			if method := httpMethods[strings.ToLower(key)]; method != "" && !authorized(asMap(operations[key]), schemes) {
				route := method + " " + path
				facts = append(facts, simple(events.SecurityPublic, grants, "operation "+route, "anyone may call "+route+", with no authorization"))
			}
		}
	}
	return facts
}

// authorized reports whether an operation names IAM or an authorizer. An API key alone is no authorization. Nor does
// the security at the document's root count, since a REST API ignores it.
func authorized(operation, schemes map[string]any) bool {
	if kind, _ := plain(asMap(operation["x-amazon-apigateway-auth"])["type"]); strings.EqualFold(kind, "AWS_IAM") {
		return true
	}
	return slices.ContainsFunc(itemsOf(operation["security"]), func(requirement any) bool {
		return slices.ContainsFunc(sortedKeys(asMap(requirement)), func(name string) bool {
			scheme := asMap(schemes[name])
			return scheme["x-amazon-apigateway-authorizer"] != nil || scheme["x-amazon-apigateway-authtype"] != nil
		})
	})
}
