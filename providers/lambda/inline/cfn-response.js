// Answers a custom resource request. It has the interface of CloudFormation's module of this name.
"use strict";

exports.SUCCESS = "SUCCESS";
exports.FAILED = "FAILED";

// The promise is for async handlers to await. Other handlers are ended through their context.
exports.send = (event, context, status, data, physicalResourceId, noEcho) => {
  const { StackId, RequestId, LogicalResourceId } = event;
  const answer = JSON.stringify({
    StackId,
    RequestId,
    LogicalResourceId,
    Status: status,
    Reason: `See the log stream ${context.logStreamName}`,
    PhysicalResourceId: physicalResourceId || context.logStreamName,
    NoEcho: Boolean(noEcho),
    Data: data,
  });
  const url = new URL(event.ResponseURL);
  // The URL is signed for an empty content type.
  const headers = { "Content-Type": "", "Content-Length": Buffer.byteLength(answer) };
  return new Promise((resolve) => {
    require(url.protocol === "http:" ? "http" : "https")
      .request(url, { method: "PUT", headers }, (reply) => {
        reply.resume();
        resolve(`Answered ${status} and got ${reply.statusCode}`);
      })
      .on("error", (error) => resolve(`The answer was not delivered: ${error}`))
      .end(answer);
  }).then((outcome) => {
    console.log(outcome);
    if (context.done) context.done();
  });
};
