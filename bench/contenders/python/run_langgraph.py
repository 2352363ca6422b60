"""LangChain's agent on LangGraph. With no model, a bare graph whose steps each add 2 KB."""

import asyncio
import contextlib
import uuid

import job
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph


async def step(state: MessagesState) -> MessagesState:
    return {"messages": [AIMessage(job.RESULT if len(state["messages"]) < job.JOB["Steps"] else job.ANSWER)]}


async def main() -> None:
    async with contextlib.AsyncExitStack() as stack:
        saver = None
        if job.JOB["Database"]:
            from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

            saver = await stack.enter_async_context(AsyncSqliteSaver.from_conn_string(job.JOB["Database"]))
        if job.JOB["URL"]:
            model = ChatOpenAI(model="stand-in", base_url=job.JOB["URL"], api_key="none", streaming=True)
            graph = create_agent(model, job.tools(), system_prompt=job.INSTRUCTIONS, checkpointer=saver)
        else:
            builder = StateGraph(MessagesState).add_node(step).add_edge(START, "step")
            builder.add_conditional_edges("step", lambda state: END if state["messages"][-1].content == job.ANSWER else "step")
            graph = builder.compile(checkpointer=saver)

        async def run() -> str:
            config = {"recursion_limit": 1000, "configurable": {"thread_id": str(uuid.uuid4())}}
            state = await graph.ainvoke({"messages": [("user", job.QUESTION)]}, config, durability="sync" if saver else None)
            return state["messages"][-1].content

        await job.measure(run)


asyncio.run(main())
