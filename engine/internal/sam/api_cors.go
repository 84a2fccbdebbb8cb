package sam

import (
	"slices"
	"strings"
)

// addCORS answers the preflight request of every path that has no OPTIONS of its own.
func (a *api) addCORS() {
	if !isSet(a.properties.get("Cors")) && a.properties.get("Cors") != "" || !a.edits("Cors") {
		return
	}
	headers := object{"Origin": a.properties.get("Cors")}
	cors := a.properties.at("Cors").check("AllowCredentials:bool|string AllowHeaders AllowMethods AllowOrigin MaxAge")
	if cors.exists() {
		headers = cors.pick("AllowOrigin>Origin AllowHeaders>Headers AllowMethods>Methods")
		if _, given := cors.m["AllowOrigin"]; !given {
			headers["Origin"] = "'*'"
		}
	}
	if !isSet(headers["Origin"]) {
		a.properties.fail("Cors", `has an empty origin; give one in two pairs of quotes, as in "'https://example.com'"`)
	}
	if cors.get("AllowCredentials") == true {
		if headers["Credentials"] = "'true'"; headers["Origin"] == "'*'" {
			cors.fail("AllowCredentials", "cannot be true for every origin, since browsers refuse that; name one in AllowOrigin")
		}
	} else if !cors.isOff("AllowCredentials") {
		cors.ignore("AllowCredentials", "SAM takes all but a bare true for false; write true or false")
	}
	for _, path := range keys(a.document().at("paths").m) {
		for _, item := range a.pathItems(path) {
			if _, has := item.m["options"]; !has && a.spend(headers) {
				item.m["options"] = preflight(headers, cors.get("MaxAge"), allowedMethods(item))
			}
		}
	}
}

func allowedMethods(item fields) string {
	methods := []string{"options"}
	for key := range item.m {
		if key = methodKey(key); key == anyMethod {
			methods = append(methods, httpMethods()...)
		} else if isMethod(key) {
			methods = append(methods, key)
		}
	}
	slices.Sort(methods)
	return "'" + strings.ToUpper(strings.Join(slices.Compact(methods), ",")) + "'"
}

func preflight(allowed object, maxAge any, methods string) object {
	values, types := object{}, object{}
	set := func(header, kind string, v any) {
		if v != nil && v != "" {
			values["method.response.header.Access-Control-"+header], types["Access-Control-"+header] = v, object{"type": kind}
		}
	}
	set("Allow-Methods", "string", methods)
	set("Max-Age", "integer", maxAge)
	for name, v := range allowed {
		set("Allow-"+name, "string", v)
	}
	return object{
		"summary": "CORS support", "consumes": listOf("application/json"), "produces": listOf("application/json"),
		"responses": object{"200": object{"description": "Default response for CORS method", "headers": types}},
		integrationKey: object{
			"type": "mock", "requestTemplates": object{"application/json": "{\n  \"statusCode\" : 200\n}\n"},
			"responses": object{"default": object{
				"statusCode": "200", "responseParameters": values, "responseTemplates": object{"application/json": "{}\n"},
			}},
		},
	}
}
