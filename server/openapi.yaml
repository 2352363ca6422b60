openapi: 3.1.0
info:
  title: Warrant
  version: "1"
  description: >-
    Ask agents, follow their runs and decide their tasks. `x-roles` lists who may call an operation.
    An asker reaches only their own runs and tasks, and sees no text that has passed no check.
  license: {name: Apache-2.0, identifier: Apache-2.0}
security: [{token: []}]

paths:
  /healthz:
    get:
      operationId: health
      summary: The process is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      operationId: readiness
      summary: The database takes writes, and the server is not stopping
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics in Prometheus's text format
      x-roles: [monitor, admin]
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /api/openapi.json:
    get:
      operationId: describe
      summary: This description
      x-roles: [monitor, asker, approver, admin]
      responses:
        "200": {description: The description, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/me:
    get:
      operationId: getMe
      summary: Whose token this is
      x-roles: [monitor, asker, approver, admin]
      responses:
        "200": {description: The user, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/agents:
    get:
      operationId: listAgents
      summary: The agents, the default first
      x-roles: [asker, approver, admin]
      responses:
        "200": {description: The agents, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Agent"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/search:
    get:
      operationId: search
      summary: Search an agent's guides
      x-roles: [asker, approver, admin]
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: agent, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 50, default: 5}}
      responses:
        "200": {description: "One row a guide, best first", content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Hit"}}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/runs:
    post:
      operationId: startRun
      summary: Ask a question
      description: The run goes on whether or not the caller stays.
      x-roles: [asker, approver, admin]
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [question]
              additionalProperties: false
              properties:
                question: {type: string, description: At most 256 KiB.}
                agent: {type: string}
                session: {type: string, maxLength: 200, description: Names a conversation of this user.}
                wait: {type: boolean, description: Answer only when the run has an outcome.}
      responses:
        "201": {description: The new run, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        "200": {description: The run that this key started before, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listRuns
      summary: List runs, newest first
      x-roles: [asker, approver, admin]
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
        - {$ref: "#/components/parameters/asker"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: The runs, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/RunRow"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{run}:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      operationId: getRun
      summary: Read a run
      x-roles: [asker, approver, admin]
      responses:
        "200": {description: The run, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: eraseRun
      summary: Erase a run with its children, tasks, feedback and built-in tickets
      x-roles: [admin]
      responses:
        "204": {description: Erased}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{run}/events:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      operationId: streamEvents
      summary: Follow a run and its children
      description: >-
        Each event's data is an Event. The stream ends at an outcome, `pending_approval` included;
        ask again with the last id to go on. Only the outcome of the root run is the answer.
      x-roles: [asker, approver, admin]
      parameters:
        - {name: Last-Event-ID, in: header, schema: {type: string}}
        - {name: after, in: query, description: Stands in for the header., schema: {type: string}}
      responses:
        "200": {description: Server-sent events, content: {text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}}}
        "204": {description: "The run has ended, and has no more events"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{run}/feedback:
    parameters: [{$ref: "#/components/parameters/run"}]
    put:
      operationId: rateRun
      summary: Say whether one's own run helped
      x-roles: [asker, approver, admin]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [helpful], additionalProperties: false, properties: {helpful: {type: boolean}}}}}
      responses:
        "204": {description: Saved}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{run}/case:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      operationId: getCase
      summary: The run as a line for a file of evaluation cases
      x-roles: [approver, admin]
      responses:
        "200": {description: The case, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions:
    get:
      operationId: listSessions
      summary: The conversations among one's own latest 500 runs, newest first
      x-roles: [asker, approver, admin]
      responses:
        "200": {description: The sessions, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Session"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}:
    parameters: [{name: session, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getSession
      summary: The latest 50 runs of one's own conversation, oldest first
      x-roles: [asker, approver, admin]
      responses:
        "200": {description: The runs, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Run"}}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/tasks:
    get:
      operationId: listTasks
      summary: List the open tasks, oldest first
      x-roles: [asker, approver, admin]
      parameters:
        - {name: all, in: query, description: "List every task, newest first.", schema: {type: boolean}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 10}}
        - {$ref: "#/components/parameters/asker"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: The tasks, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Task"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/tasks/{task}:
    parameters: [{$ref: "#/components/parameters/task"}]
    get:
      operationId: getTask
      summary: Read a task
      x-roles: [asker, approver, admin]
      responses:
        "200": {description: The task, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/tasks/{task}/decision:
    parameters: [{$ref: "#/components/parameters/task"}]
    post:
      operationId: decideTask
      summary: Approve, correct or reject a task; its run then goes on
      description: >-
        One's own task gives 403, unless one is the only user or the tool says `approver: asker`.
        A decision that the task does not allow, or arguments that fail the tool's schema, give 409.
      x-roles: [asker, approver, admin]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [status]
              additionalProperties: false
              properties:
                status: {enum: [approved, rejected, done], description: "`done` is for a failed task that did happen."}
                note: {type: string, description: "At most 4,000 bytes. The asker reads it."}
                arguments: {type: object, description: Replaces all the proposed arguments.}
                seen:
                  type: integer
                  description: >-
                    How many lines of the task's `history` the person saw. If it now has another number, the answer is 409.
                    It is required to approve a failed task, so that a repeated approval cannot repeat the write.
      responses:
        "200": {description: The task, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/overview:
    get:
      operationId: getOverview
      summary: How the last 30 days went, and the gaps in the guides
      x-roles: [approver, admin]
      responses:
        "200": {description: The overview, content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/users:
    get:
      operationId: listUsers
      summary: List the users
      x-roles: [admin]
      responses:
        "200": {description: The users, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/User"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/users/{user}:
    parameters: [{name: user, in: path, required: true, schema: {type: string}}]
    put:
      operationId: putUser
      summary: Add a user, or change their role
      x-roles: [admin]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [role], additionalProperties: false, properties: {role: {$ref: "#/components/schemas/Role"}}}}}
      responses:
        "200": {description: The user, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: eraseUser
      summary: Erase a user with their tokens and runs
      x-roles: [admin]
      responses:
        "204": {description: Erased}
        default: {$ref: "#/components/responses/Error"}
  /api/tokens:
    get:
      operationId: listTokens
      summary: List the tokens, links and browser sessions
      x-roles: [admin]
      responses:
        "200": {description: "The tokens, without secrets", content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Token"}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createToken
      summary: Make an API token or a sign-in link, and add its user if they are new
      x-roles: [admin]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [user]
              additionalProperties: false
              properties:
                user: {type: string}
                role: {$ref: "#/components/schemas/Role", description: "For a new user; by default asker."}
                kind: {enum: [api, link], default: api}
                label: {type: string}
                days: {type: integer, minimum: 0, maximum: 36500, description: "0 is no end. By default 365, or 1 for a link."}
      responses:
        "201": {description: "The token, with its secret", content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/tokens/{token}:
    parameters: [{name: token, in: path, required: true, description: "The id, not the secret.", schema: {type: string}}]
    delete:
      operationId: revokeToken
      summary: End a token, and the sessions opened with it
      x-roles: [admin]
      responses:
        "204": {description: Revoked}
        default: {$ref: "#/components/responses/Error"}
  /api/settings:
    get:
      operationId: getSettings
      summary: How long runs are kept
      x-roles: [admin]
      responses:
        "200": {description: The settings, content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putSettings
      summary: Set how long runs are kept, and delete the older ones
      x-roles: [admin]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}}
      responses:
        "200": {description: The settings, content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/models:
    get:
      operationId: listModels
      summary: The agents, as OpenAI's list of models
      x-roles: [asker, approver, admin]
      responses:
        "200": {$ref: "#/components/responses/Foreign"}
        default: {$ref: "#/components/responses/Error"}
  /v1/models/{agent}:
    parameters: [{$ref: "#/components/parameters/agent"}]
    get:
      operationId: getModel
      summary: An agent, as an OpenAI model
      x-roles: [asker, approver, admin]
      responses:
        "200": {$ref: "#/components/responses/Foreign"}
        default: {$ref: "#/components/responses/Error"}
  /v1/chat/completions:
    post:
      operationId: completeChat
      summary: Ask the agent named in `model`, by OpenAI's Chat Completions
      x-roles: [asker, approver, admin]
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [messages], properties: {messages: {type: array}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Foreign"}
        default: {$ref: "#/components/responses/Error"}
  /mcp:
    post:
      operationId: callMCP
      summary: The first agent, by MCP's streamable HTTP
      x-roles: [asker, approver, admin]
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        default: {$ref: "#/components/responses/Foreign"}
  /mcp/{agent}:
    parameters: [{$ref: "#/components/parameters/agent"}]
    post:
      operationId: callAgentMCP
      summary: A named agent, by MCP's streamable HTTP
      x-roles: [asker, approver, admin]
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        default: {$ref: "#/components/responses/Foreign"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: From `warrant token create`.}
  parameters:
    run: {name: run, in: path, required: true, schema: {type: string}}
    task: {name: task, in: path, required: true, schema: {type: string}}
    agent: {name: agent, in: path, required: true, schema: {type: string}}
    asker: {name: asker, in: query, description: "Only this user's. An asker always gets their own.", schema: {type: string}}
    after: {name: after, in: query, description: The id of the last row of the page before., schema: {type: string}}
    key:
      name: Idempotency-Key
      in: header
      description: The same user and key give the same run, for as long as it is kept. With another question they give 422.
      schema: {type: string}
  responses:
    Text: {description: Plain text, content: {text/plain: {schema: {type: string}}}}
    Foreign: {description: As that protocol defines it, content: {application/json: {schema: {type: object}}, text/event-stream: {}}}
    Error:
      description: "A refusal or a failure. 413 and 429 are limits; 429 and 503 come with Retry-After."
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: object, required: [message, type], properties: {message: {type: string}, type: {type: string}}}
  schemas:
    Status: {enum: [running, answered, needs_info, pending_approval, stopped, failed]}
    TaskStatus: {enum: [pending_approval, approved, rejected, done, failed]}
    Role: {enum: [asker, approver, admin, monitor]}
    Time: {type: string, format: date-time}
    Agent:
      type: object
      required: [name, description]
      properties: {name: {type: string}, description: {type: string}}
    Hit:
      type: object
      required: [id, title, snippet, score]
      properties: {id: {type: string}, title: {type: string}, snippet: {type: string}, score: {type: number}}
    Source:
      type: object
      required: [id, title]
      properties:
        id: {type: string}
        title: {type: string}
        kind: {type: string}
        url: {type: string}
        heading: {type: string}
        page: {type: integer}
        quote: {type: string}
    Run:
      type: object
      required: [run, agent, asker, question, created, status, answer, sources, steps, tasks, model_calls, usage, last_event_id]
      properties:
        run: {type: string}
        agent: {type: string}
        asker: {type: string}
        session: {type: string}
        question: {type: string}
        created: {$ref: "#/components/schemas/Time"}
        status: {$ref: "#/components/schemas/Status"}
        answer: {type: string, description: "Markdown, empty while the run is working."}
        sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
        model_calls: {type: integer}
        usage:
          type: object
          required: [input_tokens, output_tokens, cost_usd]
          properties: {input_tokens: {type: integer}, output_tokens: {type: integer}, cached_tokens: {type: integer}, cost_usd: {type: [number, "null"]}}
        helpful: {type: boolean}
        last_event_id: {type: string, description: Where the event stream goes on from this state.}
    Step:
      type: object
      required: [tool, arguments, done]
      properties:
        tool: {type: string}
        arguments: {type: object}
        done: {type: boolean}
        result: {type: string, description: Not for an asker.}
        error: {type: string}
        task: {type: string}
        runtime: {type: boolean, description: "Code made the call, not the model."}
    RunRow:
      type: object
      required: [id, agent, question, status, created, updated]
      properties:
        id: {type: string}
        agent: {type: string}
        question: {type: string, maxLength: 300}
        asker: {type: string}
        session: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        created: {$ref: "#/components/schemas/Time"}
        updated: {$ref: "#/components/schemas/Time"}
        helpful: {type: boolean}
    Session:
      type: object
      required: [session, agent, title, updated]
      properties: {session: {type: string}, agent: {type: string}, title: {type: string}, updated: {$ref: "#/components/schemas/Time"}}
    Task:
      type: object
      required: [id, status, run, agent, asker, question, tool, arguments, history]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/TaskStatus"}
        run: {type: string}
        agent: {type: string}
        asker: {type: string}
        question: {type: string}
        tool: {type: string}
        arguments: {type: object}
        result: {type: string}
        history: {type: array, items: {$ref: "#/components/schemas/Change"}}
        refusal: {type: string, description: Why this user may not decide the task.}
    Change:
      type: object
      required: [task, status]
      additionalProperties: true
      properties:
        task: {type: string}
        status: {$ref: "#/components/schemas/TaskStatus"}
        time: {$ref: "#/components/schemas/Time"}
        by: {type: string}
        note: {type: string}
        arguments: {type: object}
        attempt: {type: integer}
        result: {type: string}
    Event:
      type: object
      description: A line of the journal, as the Go type warrant.Event has it.
      required: [run, seq, time, kind]
      additionalProperties: true
      properties:
        run: {type: string, description: "A child's id is its parent's, a dot, and a name."}
        seq: {type: integer}
        time: {$ref: "#/components/schemas/Time"}
        kind: {enum: [asked, started, replied, tool_done, task, check_failed, fell_back, compacted, delegated, recorded, ended]}
        change: {$ref: "#/components/schemas/Change"}
        outcome:
          type: object
          required: [status, answer]
          properties: {status: {$ref: "#/components/schemas/Status"}, answer: {type: string}, sources: {type: array, items: {$ref: "#/components/schemas/Source"}}}
    Tally:
      type: object
      required: [answered, unanswered, escalated]
      properties: {day: {type: string, format: date}, answered: {type: integer}, unanswered: {type: integer}, escalated: {type: integer}}
    Overview:
      type: object
      required: [counted, total, days, helpful, not_helpful, gaps, unhelpful]
      properties:
        counted: {$ref: "#/components/schemas/Time"}
        total: {$ref: "#/components/schemas/Tally"}
        days: {type: array, items: {$ref: "#/components/schemas/Tally"}}
        helpful: {type: integer}
        not_helpful: {type: integer}
        unhelpful: {type: array, items: {$ref: "#/components/schemas/RunRow"}}
        gaps:
          type: array
          items:
            type: object
            required: [topic, count, runs]
            properties: {topic: {type: string}, count: {type: integer}, runs: {type: array, items: {$ref: "#/components/schemas/RunRow"}}}
    User:
      type: object
      required: [name, role]
      properties: {name: {type: string}, role: {$ref: "#/components/schemas/Role"}}
    Token:
      type: object
      required: [id, user, kind, created]
      properties:
        id: {type: string}
        user: {type: string}
        kind: {enum: [api, link, session]}
        label: {type: string}
        created: {$ref: "#/components/schemas/Time"}
        expires: {$ref: "#/components/schemas/Time"}
        secret: {type: string}
        url: {type: string, description: For a link.}
    Settings:
      type: object
      required: [keep_days]
      properties: {keep_days: {type: integer, minimum: 0, maximum: 36500, description: 0 keeps runs for ever.}}
