package sam

import "updraft/events"

// addURL generates the function's URL and, for an open one, the permissions that let everyone in.
func (own *target) addURL() {
	config := own.properties.open("FunctionUrlConfig", "AuthType! Cors:map InvokeMode")
	if !config.exists() {
		return
	}
	config.at("Cors").check("AllowCredentials:bool AllowHeaders:list AllowMethods:list AllowOrigins:list ExposeHeaders:list MaxAge:number")
	properties := config.pick("AuthType Cors InvokeMode")
	properties["TargetFunctionArn"] = own.name
	own.add(own.id+"Url", "AWS::Lambda::Url", properties)
	if isCall(config.get("AuthType")) {
		if own.lookUp(config.get("AuthType")) != "AWS_IAM" {
			config.warn("AuthType", events.CodeAmbiguousValue, "is a function, so SAM adds no permission for the public, and with NONE every call is refused; write the value out, or add the permissions yourself")
		}
		return
	}
	if config.oneOf("AuthType", "AWS_IAM", "NONE") != "NONE" {
		return
	}
	own.permit(own.id+"UrlPublicPermissions", "*", object{"Action": "lambda:InvokeFunctionUrl", "FunctionUrlAuthType": "NONE"})
	own.permit(own.id+"URLInvokeAllowPublicAccess", "*", object{"InvokedViaFunctionUrl": true})
}
